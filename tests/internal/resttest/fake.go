package resttest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pail/pail/tests/internal/s3test"
)

// fake keeps one namespace in memory. iceberg-go judges its commits.
type fake struct {
	mu     sync.Mutex
	tables map[string]table.Metadata
}

// NewFake starts a catalog whose tables are under "house" in a bucket. The Catalog's own requests do not pass the Gate.
func NewFake(t *testing.T, bucket *s3test.Bucket) (*s3test.Gate, *Catalog) {
	f, mux := &fake{tables: map[string]table.Metadata{}}, http.NewServeMux()
	handle := func(pattern string, serve func(*http.Request) (status int, body string)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			status, body := refuse(http.StatusNotFound, "NoSuchNamespaceException")
			if name := r.PathValue("table"); name != "" && f.tables[name] == nil {
				status, body = refuse(http.StatusNotFound, "NoSuchTableException")
			} else if namespace := r.PathValue("namespace"); namespace == "" || namespace == Namespace {
				status, body = serve(r)
			}
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		})
	}
	nothing := func(*http.Request) (int, string) { return http.StatusOK, "{}" }
	handle("GET /v1/config", nothing)
	handle("POST /v1/namespaces", nothing)
	handle("GET /v1/namespaces/{namespace}", nothing)
	handle("GET /v1/namespaces/{namespace}/tables", f.list)
	handle("POST /v1/namespaces/{namespace}/tables", func(r *http.Request) (int, string) { return f.create(r, "s3://"+bucket.Name+"/house/") })
	handle("GET /v1/namespaces/{namespace}/tables/{table}", func(r *http.Request) (int, string) { return f.load(r.PathValue("table")) })
	handle("POST /v1/namespaces/{namespace}/tables/{table}", f.commit)
	handle("DELETE /v1/namespaces/{namespace}/tables/{table}", func(r *http.Request) (int, string) {
		delete(f.tables, r.PathValue("table"))
		return http.StatusNoContent, ""
	})
	return s3test.NewGate(t, mux), Open(t, s3test.NewGate(t, mux).URL, bucket)
}

func refuse(status int, exception string) (int, string) {
	return status, fmt.Sprintf(`{"error": {"type": %q, "code": %d}}`, exception, status)
}

// list gives one table on each page.
func (f *fake) list(r *http.Request) (int, string) {
	for _, name := range slices.Sorted(maps.Keys(f.tables)) {
		if name > r.FormValue("pageToken") {
			return http.StatusOK, fmt.Sprintf(`{"identifiers": [{"namespace": [%q], "name": %q}], "next-page-token": %[2]q}`, Namespace, name)
		}
	}
	return http.StatusOK, `{"identifiers": []}`
}

func (f *fake) load(name string) (int, string) {
	document, err := json.Marshal(f.tables[name])
	if err != nil {
		return refuse(http.StatusInternalServerError, "InternalServerError")
	}
	return http.StatusOK, fmt.Sprintf(`{"metadata-location": "%s/metadata/v1.metadata.json", "metadata": %s}`, f.tables[name].Location(), document)
}

func (f *fake) create(r *http.Request, warehouse string) (int, string) {
	var request struct {
		Name       string
		Schema     *iceberg.Schema
		Spec       *iceberg.PartitionSpec `json:"partition-spec"`
		Order      table.SortOrder        `json:"write-order"`
		Properties iceberg.Properties
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	if err == nil {
		f.tables[request.Name], err = table.NewMetadata(request.Schema, request.Spec, request.Order, warehouse+request.Name, request.Properties)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "BadRequestException")
	}
	return f.load(request.Name)
}

func (f *fake) commit(r *http.Request) (int, string) {
	var request struct {
		Requirements table.Requirements
		Updates      table.Updates
	}
	name := r.PathValue("table")
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return refuse(http.StatusBadRequest, "BadRequestException")
	}
	if slices.ContainsFunc(request.Requirements, func(r table.Requirement) bool { return r.Validate(f.tables[name]) != nil }) {
		return refuse(http.StatusConflict, "CommitFailedException")
	}
	next, err := table.UpdateTableMetadata(f.tables[name], request.Updates, "")
	if err != nil {
		return refuse(http.StatusBadRequest, "BadRequestException")
	}
	f.tables[name] = next
	return f.load(name)
}
