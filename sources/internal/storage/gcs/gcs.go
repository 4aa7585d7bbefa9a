// Package gcs makes the requests of Google Cloud Storage.
//
// It speaks the JSON API itself, and leaves only the credentials to a library. pail needs five calls, and has its own rules
// for retries, timeouts and versions. cloud.google.com/go/storage would add 30 MB to the binary, unless every build passed
// a tag, and the generated google.golang.org/api/storage/v1 still brings Google's transport, S2A and OpenTelemetry packages.
package gcs

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pail/pail/sources/internal/login"
	"github.com/pail/pail/sources/internal/network"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/objectstore"
)

const (
	objectFields = "name,size,updated,generation"
	// maxAnswerBytes is far more than a page of a listing takes.
	maxAnswerBytes = 32 << 20
)

// Kind is Google's store. An object's Tag is its generation.
var Kind = objectstore.Kind{
	Name: "gcs",
	Schemes: []storage.Scheme{{
		Name: "gs", Aliases: []string{"gcs"}, Width: 32,
		LoginHint: "The credentials come from Google's application default credentials, or from a user mapping.",
	}},
	ServerOptions: []string{"endpoint", network.TrustOption},
	Logins:        [][]string{{"service_account_key"}, {"token"}},
	Check:         func(options login.Values) error { return network.CheckURL("endpoint", options["endpoint"]) },
	NewService:    newService,
}

// object is a resource of the API, which spells its integers as strings.
type object struct {
	Name       string
	Size       int64 `json:",string"`
	Updated    time.Time
	Generation string
}

func (o object) listed() objectstore.Object {
	return objectstore.Object{Key: o.Name, Size: o.Size, Modified: o.Updated, Tag: o.Generation}
}

func (s *service) objectURL(path string, query url.Values) string {
	bucket, key := objectstore.Split(path)
	return s.endpoint + "/storage/v1/b/" + bucket + "/o/" + url.PathEscape(key) + "?" + query.Encode()
}

func decode[T any](response *http.Response, into *T) error {
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return err
	}
	*into = *new(T)
	if json.Unmarshal(data, into) != nil {
		return objectstore.ErrMalformed
	}
	return nil
}

// explainObject is explain for a request about one object.
func explainObject(err error) error {
	if objectstore.RefusalIn(err).Status == http.StatusNotFound {
		return objectstore.ErrAbsent
	}
	return explain(err)
}

func (s *service) Head(ctx context.Context, path string) (objectstore.Object, error) {
	var found object
	get := request{method: http.MethodGet, url: s.objectURL(path, url.Values{"fields": {objectFields}})}
	err := s.send(ctx, get, func(response *http.Response) error {
		if err := decode(response, &found); err != nil || found.Generation != "" {
			return err
		}
		return objectstore.ErrMalformed
	})
	return found.listed(), explainObject(err)
}

func (s *service) List(ctx context.Context, q objectstore.Query) (page objectstore.Page, _ error) {
	query := url.Values{"maxResults": {strconv.Itoa(q.Limit)}, "fields": {"kind,nextPageToken,prefixes,items(" + objectFields + ")"}}
	for name, value := range map[string]string{"prefix": q.Prefix, "pageToken": q.Token, "startOffset": q.After} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if q.Shallow {
		query.Set("delimiter", "/")
	}
	var listing struct {
		Kind, NextPageToken string
		Prefixes            []string
		Items               []object
	}
	get := request{method: http.MethodGet, url: s.endpoint + "/storage/v1/b/" + q.Bucket + "/o?" + query.Encode()}
	err := s.send(ctx, get, func(response *http.Response) error {
		if err := decode(response, &listing); err != nil || listing.Kind == "storage#objects" {
			return err
		}
		return objectstore.ErrMalformed // other JSON would pass for an empty folder
	})
	for _, o := range listing.Items {
		if o.Name != q.After { // startOffset is inclusive
			page.Objects = append(page.Objects, o.listed())
		}
	}
	// fake-gcs-server overfills a page with the folders of later ones, which would seem to have passed the objects between.
	if n := len(listing.Items); listing.NextPageToken != "" && n > 0 && n+len(listing.Prefixes) > q.Limit {
		listing.Prefixes = slices.DeleteFunc(listing.Prefixes, func(folder string) bool { return folder > listing.Items[n-1].Name })
	}
	for _, folder := range listing.Prefixes {
		page.Objects = append(page.Objects, objectstore.Object{Key: folder})
	}
	page.Token = listing.NextPageToken
	return page, explain(err)
}

func (s *service) Read(ctx context.Context, file storage.File, p []byte, offset int64) error {
	query := url.Values{"alt": {"media"}}
	if file.Tag != "" {
		query.Set("ifGenerationMatch", file.Tag)
	}
	get := request{method: http.MethodGet, url: s.objectURL(file.Path, query), header: http.Header{
		"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)},
		// Without this, an object that is stored with Content-Encoding: gzip comes unpacked, and whole.
		"Accept-Encoding": {"gzip"},
	}}
	return explainObject(s.send(ctx, get, func(response *http.Response) error {
		extent := objectstore.Extent{
			Range: response.Header.Get("Content-Range"), Tag: response.Header.Get("X-Goog-Generation"), Length: response.ContentLength,
		}
		if err := extent.Check(file, offset); err != nil {
			return err
		}
		_, err := io.ReadFull(response.Body, p)
		return err
	}))
}

func (s *service) Delete(ctx context.Context, path string) error {
	err := s.send(ctx, request{method: http.MethodDelete, url: s.objectURL(path, nil)}, func(*http.Response) error { return nil })
	if objectstore.RefusalIn(err).Status == http.StatusNotFound {
		return nil
	}
	return explain(err)
}
