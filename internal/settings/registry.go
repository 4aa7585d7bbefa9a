package settings

import (
	"slices"
	"strings"
	"time"

	"github.com/pail/pail/internal/vector"
)

// The version of PostgreSQL that pail answers as.
const (
	ServerVersion    = "16.4"
	serverVersionNum = "160004"
)

// Definition declares a setting.
type Definition struct {
	Name        string
	Kind        Kind
	Default     string
	Description string
	// Reported settings are sent to the client whenever they change.
	Reported bool
	isLimit  bool
}

func define(name string, kind Kind, value, description string) *Definition {
	return &Definition{Name: name, Kind: kind, Default: value, Description: description}
}

func (d *Definition) reported() *Definition {
	d.Reported = true
	return d
}

var definitions, byName = func() ([]*Definition, map[string]*Definition) {
	all := slices.Concat(own(), formats(), behaviour(), transactions(), tuning(), facts())
	slices.SortFunc(all, func(a, b *Definition) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	index := map[string]*Definition{}
	for _, d := range all {
		index[strings.ToLower(d.Name)] = d
	}
	return all, index
}()

// Definitions lists all settings in the order of their names. They must not be changed.
func Definitions() []*Definition { return definitions }

// ProperName spells a setting's name as it is declared.
func ProperName(name string) string {
	if d := byName[strings.ToLower(name)]; d != nil {
		return d.Name
	}
	return name
}

func own() []*Definition {
	return []*Definition{
		define("pail.exchange_elision", boolean(func(v *Values, on bool) { v.Query.ExchangeElision = on }), "on",
			"Lets the planner use the buckets and the order of tables."),
		define("pail.union_partitioning", boolean(func(v *Values, on bool) { v.Query.UnionPartitioning = on }), "on",
			"Lets a union of co-partitioned inputs keep their partitioning."),
		define("pail.subplan_merging", boolean(func(v *Values, on bool) { v.Query.SubplanMerging = on }), "on",
			"Lets subplans over the same data run as one."),
		define("pail.merge_allow_partitioning_loss", boolean(func(v *Values, on bool) { v.Query.MergeAllowPartitioningLoss = on }), "off",
			"Merges even where the merged scan loses a member's partitioning."),
		define("pail.merge_allow_ordering_loss", boolean(func(v *Values, on bool) { v.Query.MergeAllowOrderingLoss = on }), "off",
			"Merges even where the merged scan loses a member's order."),
		define("pail.disabled_rules", ruleList(), "", "The planner's rules to leave out, or all."),
		define("pail.view_rewrite", boolean(func(v *Values, on bool) { v.Query.ViewRewrite = on }), "on",
			"Answers queries of tables from materialized views, where that gives the same answer."),
		define("pail.shared_scans", boolean(func(v *Values, on bool) { v.Query.SharedScans = on }), "on",
			"Lets queries that scan one table at the same time read and decode it once."),
		define("pail.result_cache", boolean(func(v *Values, on bool) { v.Query.ResultCache = on }), "on",
			"Reuses the result of an earlier query, while its tables have not changed."),
		define("pail.broadcast_threshold", size(func(v *Values, bytes int64) { v.Query.BroadcastThreshold = bytes }), "1GB",
			"The largest join input to broadcast; 0 means never."),
		define("pail.ignore_corrupt_files", boolean(func(v *Values, on bool) { v.Query.IgnoreCorruptFiles = on }), "off",
			"Skips a corrupt file, with a warning."),
		define("pail.ignore_missing_files", boolean(func(v *Values, on bool) { v.Query.IgnoreMissingFiles = on }), "off",
			"Skips a file that has gone, with a warning."),
		define("pail.text_encoding", textEncoding(), "UTF8",
			"The encoding of text files that have no byte order mark, in tables without the option encoding."),
		define("pail.verify_properties", boolean(func(v *Values, on bool) { v.Query.VerifyProperties = on }), "off",
			"Checks, after every operator, the partitioning and order that the plan claims."),
		define("pail.batch_rows", integer(1, vector.MaxRows, func(v *Values, n int64) { v.Query.BatchRows = int(n) }), "2048",
			"The most rows in a batch. For testing pail itself."),
		define("pail.query_memory", size(func(v *Values, bytes int64) { v.Query.QueryMemory = bytes }), "0",
			"The memory that a query holds before it spills, if less than its fair share; 0 is that share.").limit(),
		define("pail.insert_mode", choice(func(v *Values, mode string) { v.InsertMode = mode }, "append", "overwrite", "overwrite_partitions"), "append",
			"What INSERT does with a table's present rows."),
		define("pail.engine", choice(func(v *Values, name string) { v.Query.Engine = Engine(name) }, "auto", "local", "spark"), "auto",
			"Where queries run."),
		define("pail.spark_threshold", size(func(v *Values, bytes int64) { v.Query.SparkThreshold = bytes }), "50GB",
			"The bytes to scan in one table, after pruning, above which auto chooses Spark."),
	}
}

// formats are the settings that shape values as text.
func formats() []*Definition {
	locale := anyText().only("C", "C.UTF-8", "POSIX")
	return []*Definition{
		define("TimeZone", timeZone(), "UTC", "The zone in which instants are read and shown.").reported(),
		define("DateStyle", dateStyle(), "ISO, MDY", "The format of dates, and the order of day and month in input.").reported(),
		define("IntervalStyle", intervalStyle(), "postgres", "The format of intervals.").reported(),
		define("extra_float_digits", integer(-15, 3, func(v *Values, n int64) { v.Style.ExtraFloatDigits = int(n) }), "1",
			"Above 0, floats are shown exactly; otherwise with so many digits fewer."),
		define("bytea_output", choice(func(v *Values, s string) { v.Style.EscapeBytea = s == "escape" }, "escape", "hex"), "hex",
			"The format of bytea."),
		define("client_encoding", clientEncoding(), "UTF8", "The client's character set.").reported(),
		define("lc_messages", locale, "C.UTF-8", "The language of messages."),
		define("lc_monetary", locale, "C.UTF-8", "The locale of amounts of money."),
		define("lc_numeric", locale, "C.UTF-8", "The locale of numbers."),
		define("lc_time", locale, "C.UTF-8", "The locale of dates and times."),
	}
}

func behaviour() []*Definition {
	levels := choice(func(v *Values, level string) {
		v.HideNotices, v.HideWarnings = level == "warning" || level == "error", level == "error"
	},
		"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error")
	return []*Definition{
		define("application_name", label(), "", "The client's name for itself.").reported(),
		define("search_path", searchPath(), `"$user", public`, "The schemas in which a name is looked for."),
		define("client_min_messages", levels, "notice", "The least severe notices that are sent."),
		define("statement_timeout", duration(func(v *Values, d time.Duration) { v.StatementTimeout = d }), "0",
			"The longest that a statement may run; 0 is no limit."),
		define("lock_timeout", duration(func(v *Values, d time.Duration) { v.LockTimeout = d }), "0",
			"The longest wait for a table's lock or an advisory lock; 0 is no limit."),
		define("idle_in_transaction_session_timeout", duration(func(v *Values, d time.Duration) { v.IdleTransactionTimeout = d }), "0",
			"The longest pause inside a transaction; 0 is no limit."),
		define("idle_session_timeout", duration(func(v *Values, d time.Duration) { v.IdleSessionTimeout = d }), "0",
			"The longest pause between transactions; 0 is no limit."),
		define(authorizationSetting, identity(), "", "The user of the connection.").reported(),
		define(roleSetting, identity(), "none", "The role in whose name statements run."),
		define("standard_conforming_strings", boolean(nil).only("on"), "on", "Takes a backslash in a string literally.").reported(),
		define("escape_string_warning", boolean(nil), "on", "Warns of backslashes in strings that do not conform. All do."),
		define("array_nulls", boolean(nil).only("on"), "on", "Reads NULL in an array's text as a null."),
		define("transform_null_equals", boolean(nil).only("off"), "off", "Reads = NULL as IS NULL."),
		define("row_security", boolean(func(v *Values, on bool) { v.RefusePolicies = !on }), "on",
			"Off makes a statement fail where a policy would filter its rows."),
		define("password_encryption", choice(nil, "md5", "scram-sha-256").only("scram-sha-256"), "scram-sha-256", "How passwords are stored."),
		define("check_function_bodies", boolean(func(v *Values, on bool) { v.TrustsBodies = !on }), "on",
			"Checks the body of a new function, if that is a string."),
		define("ssl_renegotiation_limit", size(nil).only("0"), "0", "The traffic after which TLS is renegotiated; 0 is never."),
	}
}

func transactions() []*Definition {
	isolation := choice(nil, "serializable", "repeatable read", "read committed", "read uncommitted")
	return []*Definition{
		define(isolationMode, isolation, "read committed", "The transaction's isolation level."),
		define(readOnlyMode, boolean(func(v *Values, on bool) { v.ReadOnly = on }), "off", "Whether the transaction is read-only."),
		define(deferrableMode, boolean(nil), "off", "Whether the transaction is deferrable."),
		define(defaultPrefix+isolationMode, isolation, "read committed", "The isolation level of new transactions."),
		define(defaultPrefix+readOnlyMode, boolean(nil), "off", "Whether new transactions are read-only.").reported(),
		define(defaultPrefix+deferrableMode, boolean(nil), "off", "Whether new transactions are deferrable."),
	}
}

func facts() []*Definition {
	return []*Definition{
		define("server_version", readOnly(), ServerVersion, "The version of PostgreSQL that pail answers as.").reported(),
		define("server_version_num", readOnly(), serverVersionNum, "That version as a number."),
		define("server_encoding", readOnly(), "UTF8", "The character set of all text.").reported(),
		define("integer_datetimes", readOnly(), "on", "Whether times are whole microseconds.").reported(),
		define("in_hot_standby", readOnly(), "off", "Whether the server is a standby.").reported(),
		define(superuserSetting, readOnly(), "on", "Whether the current user is a superuser.").reported(),
		define("lc_collate", readOnly(), "C", "The order of text."),
		define("lc_ctype", readOnly(), "C.UTF-8", "The classes and cases of characters."),
		define("max_identifier_length", readOnly(), "63", "The most bytes in a name."),
		define("max_function_args", readOnly(), "100", "The most arguments of a function."),
		define("max_index_keys", readOnly(), "32", "The most columns in a key."),
		define("max_prepared_transactions", readOnly(), "0", "The most transactions prepared for two-phase commit."),
		define("block_size", readOnly(), "8192", "The bytes in a page, as catalog sizes count them."),
	}
}
