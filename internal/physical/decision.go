package physical

// Decision is one thing that the planner merged, declined or skipped. EXPLAIN
// and the metrics read the same list.
type Decision struct {
	Kind DecisionKind
	// Reason is one of ReasonsFor(Kind).
	Reason Reason
	// Detail says it in plain words.
	Detail string
	// After, for a skipped exchange or sort, is the node whose rows would have gone through it.
	After *Node `json:"-"`
}

// DecisionKind is a kind of decision.
type DecisionKind string

// The kinds of decision.
const (
	Merged          DecisionKind = "merged"
	MergeDeclined   DecisionKind = "merge_declined"
	ExchangeSkipped DecisionKind = "exchange_skipped"
	SortSkipped     DecisionKind = "sort_skipped"
	LayoutUnused    DecisionKind = "layout_unused"
	Delegated       DecisionKind = "delegated"
	KeptLocal       DecisionKind = "kept_local"
	ViewUsed        DecisionKind = "view_used"
	ViewDeclined    DecisionKind = "view_declined"
)

// Reason qualifies a decision. It is also the label of the decision's counter.
type Reason string

// How subplans were merged.
const (
	Identical Reason = "identical"
	Fused     Reason = "fused"
)

// Why subplans stayed apart.
const (
	Volatile            Reason = "volatile"
	IncompatibleShape   Reason = "incompatible_shape"
	ProjectionSensitive Reason = "projection_sensitive"
	NonStrictRead       Reason = "non_strict_read"
	PartitioningLoss    Reason = "partitioning_loss"
	OrderingLoss        Reason = "ordering_loss"
	Cost                Reason = "cost"
)

// Which operator needed no exchange or no sort.
const (
	ForAggregate Reason = "aggregate"
	ForJoin      Reason = "join"
	ForWindow    Reason = "window"
	ForDistinct  Reason = "distinct"
	ForSetOp     Reason = "setop"
	ForOrderBy   Reason = "order_by"
	ForWrite     Reason = "write"
)

// Why a table's buckets did not help.
const (
	KeysDiffer    Reason = "keys_differ"
	SchemesDiffer Reason = "schemes_differ"
)

// Which server runs a part of the plan, and why none does.
const (
	ToHome         Reason = "server"
	ToSpark        Reason = "spark"
	Untranslatable Reason = "untranslatable"
)

// What a materialized view gave the query.
const (
	SameRows Reason = "rows"
	RolledUp Reason = "groups"
)

// Why a materialized view did not serve. It may also have an IncompatibleShape, or not repay its Cost.
const (
	HiddenRows       Reason = "policy"
	NotPopulated     Reason = "not_populated"
	Unrepeatable     Reason = "unrepeatable"
	MissingRows      Reason = "missing_rows"
	MissingColumn    Reason = "missing_column"
	MissingAggregate Reason = "missing_aggregate"
	OtherSettings    Reason = "other_settings"
	Stale            Reason = "stale"
)

// ReasonsFor lists the reasons that a kind of decision can have. For a decline, the first that applies is given.
func ReasonsFor(kind DecisionKind) []Reason {
	switch kind {
	case Merged:
		return []Reason{Identical, Fused}
	case MergeDeclined:
		return []Reason{Volatile, IncompatibleShape, ProjectionSensitive, NonStrictRead, PartitioningLoss, OrderingLoss, Cost}
	case ExchangeSkipped:
		return []Reason{ForAggregate, ForJoin, ForWindow, ForDistinct, ForSetOp}
	case SortSkipped:
		return []Reason{ForWindow, ForOrderBy, ForWrite}
	case Delegated:
		return []Reason{ToHome, ToSpark}
	case KeptLocal:
		return []Reason{Untranslatable, Cost}
	case ViewUsed:
		return []Reason{SameRows, RolledUp}
	case ViewDeclined: // here the last is given, which is that of the attempt that came closest
		return []Reason{IncompatibleShape, HiddenRows, NotPopulated, MissingRows, MissingColumn, MissingAggregate, Cost, Unrepeatable, OtherSettings, Stale}
	default:
		return []Reason{KeysDiffer, SchemesDiffer}
	}
}
