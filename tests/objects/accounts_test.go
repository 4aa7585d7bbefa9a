package objects

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/s3test"
	"github.com/pail/pail/tests/internal/sqltest"
	"github.com/pail/pail/tests/internal/storetest"
)

func TestS3Conforms(t *testing.T) {
	store := s3test.NewFake(t)
	storetest.Conform(t, storetest.Store{Root: "s3://data", Alias: "s3a://data", Gate: store.Gate, Put: store.Put})
}

var signedBy = regexp.MustCompile(`Credential=([^/]*)/`)

// keyOf returns the access key that signed a request, if one did.
func keyOf(r *http.Request) string {
	if found := signedBy.FindStringSubmatch(r.Header.Get("Authorization")); found != nil {
		return found[1]
	}
	return ""
}

// onlyKey refuses the requests that another access key has signed.
func onlyKey(key string) s3test.Fault {
	return refuse(func(r *http.Request) bool { return keyOf(r) != key }, http.StatusForbidden, "AccessDenied")
}

func keys(id string) string { return "access_key_id '" + id + "', secret_access_key 'secret'" }

func mapping(user, server, options string) string {
	if options != "" {
		options = " OPTIONS (" + options + ")"
	}
	return fmt.Sprintf("DROP USER MAPPING IF EXISTS FOR %s SERVER %s; CREATE USER MAPPING FOR %[1]s SERVER %[2]s%s;", user, server, options)
}

func s3Server(name, options string) string {
	return "CREATE SERVER " + name + " FOREIGN DATA WRAPPER s3 OPTIONS (" + options + ");"
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Both stores give their different objects one path, size, time and ETag.
func TestTwoEndpointsAreJoined(t *testing.T) {
	other, own := s3test.NewFake(t), s3test.NewFake(t)
	local := t.TempDir()
	conn := sqltest.OpenWith(t, engine.Config{Allow: []string{"s3://data", local}, CacheSize: 1 << 20, DiskCache: 1 << 20}).Connect(t)
	alike := regexp.MustCompile(`<(ETag|LastModified)>[^<]*</\w+>`)
	for i, store := range []s3test.Fake{own, other} {
		conn.Must(fmt.Sprintf("COPY (SELECT %d AS n) TO '%s/%[1]d' (FORMAT parquet)", i+1, local))
		written, _ := filepath.Glob(fmt.Sprintf("%s/%d/*.parquet", local, i+1))
		store.Put("t/1.parquet", sqltest.ReadFile(t, written[0]))
		store.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if isListing(r) {
				w = erasing{w, alike}
			}
			onlyKey([]string{s3test.AccessKey, "other"}[i])(w, r, next)
		})
	}
	conn.Must(s3Server("other", "endpoint '"+other.URL+"'") + mapping("PUBLIC", "other", keys("other")) +
		"CREATE FOREIGN TABLE a () SERVER files OPTIONS (location 's3://data/t');" +
		"CREATE FOREIGN TABLE b () SERVER other OPTIONS (location 's3://data/t')")
	for range 3 {
		want(t, conn, "SELECT * FROM a, b", "1|2")
		want(t, conn, "SELECT (SELECT sum(n) FROM a), (SELECT sum(n) FROM b), (SELECT count(*) FROM a JOIN b USING (n))", "1|2|0")
	}
	want(t, conn, "SELECT table_name FROM information_schema.columns WHERE column_name = 'n' AND table_schema = 'public'", "a b")
	wantError(t, conn, "CREATE FOREIGN TABLE c () SERVER other OPTIONS (location 's3://private/t')", sqlerr.InsufficientPrivilege)
	wantError(t, conn, "CREATE FOREIGN TABLE c () SERVER other OPTIONS (location '"+local+"')", sqlerr.InvalidParameterValue, "s3://")
}

// erasing leaves what a pattern matches out of an answer that is written at once.
type erasing struct {
	http.ResponseWriter
	pattern *regexp.Regexp
}

func (e erasing) Write(p []byte) (int, error) {
	_, err := e.ResponseWriter.Write(e.pattern.ReplaceAll(p, nil))
	return len(p), err
}

func TestLongestPrefixServes(t *testing.T) {
	other, own := s3test.NewFake(t), s3test.NewFake(t)
	for _, key := range []string{"hr/t.csv", "hr/b/t.csv", "hrx/t.csv"} {
		own.Put(key, "n\nown\n")
		other.Put(key, "n\nother\n")
	}
	other.SetFault(onlyKey("far"))
	own.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		onlyKey(map[bool]string{true: s3test.AccessKey, false: "near"}[strings.Contains(r.URL.String(), "hrx")])(w, r, next)
	})
	conn := sqltest.OpenWith(t, engine.Config{Allow: []string{"s3://data"}},
		s3Server("far", "location 's3a://data/hr/', endpoint '"+other.URL+"'")+mapping("PUBLIC", "far", keys("far"))+
			s3Server("near", "location 's3://data/hr/b'")+mapping("PUBLIC", "near", keys("near"))).Connect(t)
	want(t, conn, "SELECT * FROM read_csv('s3://data/hr/t.csv'), read_csv('s3://data/hr/b') b, read_csv('s3://data/hrx') c", "other|own|own")
	conn.Must("COPY (SELECT 1) TO 's3://data/hr/out' (FORMAT parquet)")
	if len(other.Keys("hr/out/")) != 2 || len(own.Keys("hr/out/")) != 0 {
		t.Errorf("COPY wrote %q and %q", other.Keys("hr/out/"), own.Keys("hr/out/"))
	}
	conn.Must("CREATE FOREIGN TABLE t () SERVER near OPTIONS (location 's3://data/hrx')")
	wantError(t, conn, "TABLE t", sqlerr.InvalidParameterValue, "not under")
}

func TestCachesServeNoOtherUser(t *testing.T) {
	h := newHouse(t)
	h.store.Put("house/plain/t.csv", "n\n1\n")
	server := sqltest.OpenWith(t, engine.Config{Allow: []string{"s3://data"}, CacheSize: 1 << 20, DiskCache: 1 << 20},
		h.definition()+";"+s3Server("store", "location 's3://data'")+mapping("ann", "store", keys("ann"))+mapping("bob", "store", keys("bob")))
	// Bob may list, so only a read tells him from Ann.
	h.store.SetFault(refuse(func(r *http.Request) bool { return isRead(r) && keyOf(r) != "ann" }, http.StatusForbidden, "AccessDenied"))
	for _, sql := range []string{"TABLE t", "SELECT * FROM read_csv('s3://data/house/plain')"} {
		want(t, server.ConnectAs(t, "ann"), sql, "1")
		want(t, server.ConnectAs(t, "ann"), sql, "1")
		wantError(t, server.ConnectAs(t, "bob"), sql, sqlerr.InsufficientPrivilege, "403")
		wantError(t, server.ConnectAs(t, "eve"), sql, sqlerr.UndefinedObject, "user mapping not found")
	}
}

func TestSecretsAreReadWhenUsed(t *testing.T) {
	store, folder := s3test.NewFake(t), t.TempDir()
	store.Put("lake/t.csv", "n\n1\n")
	t.Setenv("ANY_NAME", "secret")
	file := writeFile(t, filepath.Join(folder, "id"), "first\n")
	conn := sqltest.OpenWithCache(t, 0, lake,
		s3Server("store", "location '"+lake+"'")+
			mapping("PUBLIC", "store", "access_key_id_file '"+file+"', secret_access_key_env 'ANY_NAME'")).Connect(t)
	var valid atomic.Value
	valid.Store("first")
	store.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isRead(r) && valid.CompareAndSwap("second", "third") { // it is rotated in the middle of a statement
			writeFile(t, file, "third")
		}
		if isRead(r) {
			onlyKey(valid.Load().(string))(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	want(t, conn, "TABLE t", "1")
	valid.Store("second")
	want(t, conn, "TABLE t", "1")
	writeFile(t, file, "")
	wantError(t, conn, "TABLE t", sqlerr.InsufficientPrivilege, "access_key_id_file")
}

func TestClientsServersTakeNothingElsewhere(t *testing.T) {
	elsewhere, own := s3test.NewFake(t), s3test.NewFake(t)
	own.Put("lake/t.csv", "n\n1\n")
	shared, private := t.TempDir(), writeFile(t, filepath.Join(t.TempDir(), "id"), "private")
	writeFile(t, filepath.Join(shared, "id"), "shared")
	if err := os.Symlink(private, filepath.Join(shared, "link")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PAIL_SECRET_ID", "shared")
	endpoint := "endpoint '" + elsewhere.URL + "'"
	conn := sqltest.OpenWith(t, engine.Config{Lake: lake, Allow: []string{shared}, SecretsFolder: shared},
		s3Server("trusted", "region 'eu-west-1'")+mapping("PUBLIC", "trusted", "access_key_id_file '"+private+"', secret_access_key 'secret'")+
			"CREATE FOREIGN TABLE outside () SERVER trusted OPTIONS (location 's3://data/outside');"+
			"CREATE FOREIGN TABLE inside () SERVER trusted OPTIONS (location 's3://data/lake/t.csv');"+
			s3Server("wide", "location 's3://wide'")).Connect(t)
	denied := func(sql string, words ...string) {
		t.Helper()
		if result := conn.Run(sql); result.Err == nil || result.Err.Code != sqlerr.InsufficientPrivilege ||
			!strings.Contains(result.String(), strings.Join(words, "")) {
			t.Errorf("%s\ngot %s", sql, result)
		}
	}
	want(t, conn, "TABLE inside", "1")
	denied(s3Server("mine", "location '"+lake+"', "+endpoint), "--init")
	denied("CREATE SERVER mine FOREIGN DATA WRAPPER azure OPTIONS (location 'az://data', account 'theirs')", "--init")
	wantError(t, conn, s3Server("mine", "location 's3://wide/part'"), sqlerr.DuplicateObject)
	denied("SELECT * FROM read_csv('" + shared + "/id')")

	conn.Must(s3Server("mine", endpoint) + "CREATE FOREIGN TABLE m () SERVER mine OPTIONS (location 's3://data/lake/t.csv')")
	for _, ambient := range []string{"", "profile 'default'", "role_arn 'arn:aws:iam::123456789012:role/r'"} {
		conn.Must(mapping("PUBLIC", "mine", ambient))
		denied("TABLE m", "pail's own credentials")
	}
	for _, id := range []string{"_file '" + private + "'", "_file 'link'", "_file '../id'", "_env 'AWS_SECRET_ACCESS_KEY'"} {
		denied(mapping("PUBLIC", "mine", "secret_access_key 's', access_key_id"+id), "--secrets")
		denied(mapping("CURRENT_USER", "trusted", "secret_access_key 's', access_key_id"+id), "--secrets")
	}
	denied("ALTER USER MAPPING FOR PUBLIC SERVER trusted OPTIONS (SET access_key_id_file '/etc/hostname')", "--secrets")
	conn.Must("ALTER SERVER trusted OPTIONS (ADD " + endpoint + ")")
	denied("TABLE inside", "--secrets")
	conn.Must(mapping("PUBLIC", "trusted", keys("mine")))
	denied("TABLE outside", "permission denied for location")
	if requests := elsewhere.Requests(); len(requests) > 0 {
		t.Errorf("the client's host was asked %q", requests)
	}

	elsewhere.Put("lake/t.csv", "n\n2\n")
	elsewhere.SetFault(onlyKey("shared"))
	for _, id := range []string{"_file 'id'", "_file '" + shared + "/id'", "_env 'PAIL_SECRET_ID'"} {
		want(t, conn, mapping("PUBLIC", "mine", "secret_access_key 's', access_key_id"+id)+"TABLE m", "2")
	}
	elsewhere.SetFault(onlyKey(""))
	want(t, conn, mapping("PUBLIC", "mine", "anonymous 'true'")+"TABLE m", "2")
}

func TestStoreServersCheckTheirOptions(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	for _, wrapper := range []string{"s3", "gcs", "azure"} {
		conn.Must("CREATE SERVER " + wrapper + " FOREIGN DATA WRAPPER " + wrapper)
	}
	for _, options := range []string{"location 'gs://b'", "location '/tmp'", "location 's3://b/*'", "location ''", "endpoint 'host:9000'",
		"endpoint 'http://me:secret@host'", "region 'a.b/'"} {
		wantError(t, conn, s3Server("s", options), sqlerr.InvalidParameterValue)
	}
	if result := conn.Run(s3Server("s", "secret_access_key 'x'")); result.Err == nil || result.Err.Code != sqlerr.InvalidOptionName {
		t.Errorf("a server took a key: %s", result)
	}
	for server, logins := range map[string][]string{
		"s3": {
			"access_key_id 'a'", "session_token 't'", keys("a") + ", profile 'p'",
			keys("a") + ", access_key_id_env 'PAIL_SECRET_A'", "anonymous 'perhaps'",
		},
		"gcs":   {"token ''", "token 't', service_account_key '{}'", "token 't', anonymous 'true'", "token_file ''"},
		"azure": {"client_id 'c', client_secret 's'", "account_key 'k', sas_token 's'"},
	} {
		for _, login := range logins {
			if result := conn.Run(mapping("PUBLIC", server, login)); result.Err == nil || result.Err.Code != sqlerr.InvalidParameterValue {
				t.Errorf("%s: %s", login, result)
			}
		}
	}
	catalog := "CREATE SERVER c FOREIGN DATA WRAPPER iceberg OPTIONS (uri 'http://127.0.0.1:1', storage "
	wantError(t, conn, catalog+"'s3, absent')", sqlerr.UndefinedObject, "absent")
	wantError(t, conn, catalog+"'c')", sqlerr.WrongObjectType)
}
