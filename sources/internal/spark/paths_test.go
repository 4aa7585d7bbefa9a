package spark

import (
	"strings"
	"testing"
)

func TestWhereSparkSeesAFile(t *testing.T) {
	paths, err := ParsePaths([]string{
		"/lake=/mnt/lake/", "/lake/k=v=hdfs://name:8020/x=y", "/lake/private=", "/data/tables/=file:///shared", "/one.parquet=/two.parquet",
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file    string
		private bool
		// want is a URI, or a part of the refusal.
		want string
	}{
		{"/lake/t/a b%.parquet", false, "file:/mnt/lake/t/a%20b%25.parquet"},
		{"/lakeside/1", false, "file:/lakeside/1"},
		{"/lake/k=v/1", false, "hdfs://name:8020/x=y/1"},
		{"/one.parquet", false, "file:/two.parquet"},
		{"/lake/private/1", false, "does not see"},
		{"/data/tables/t/1", true, "file:/shared/t/1"},
		{"/state/tables/t/1", true, "data directory"},
		{"s3://b/12:00/1", false, "s3a://b/12:00/1"},
		{"gs://b/1", false, "gs://b/1"},
		{"abfss://c@a.dfs.core.windows.net/1", false, "abfss://c@a.dfs.core.windows.net/1"},
		{"az://c/1", false, "name of the account"},
		{"s3://b/t//1", false, "skip or reject"},
		{"s3://b/12:00/[1]", false, "skip or reject"},
		{"/t/_1", false, "skip or reject"},
	} {
		at, err := paths.locate(c.file, !c.private)
		if err == nil && at.uri() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %v; want %s", c.file, at.uri(), err, c.want)
		}
	}
}

func TestMalformedPathsAreRefusedAndNotQuoted(t *testing.T) {
	for _, mapping := range []string{"secret", "=/secret", "/a=secret", "/a=hdfs:///secret", "ftp://a:secret@b=/c"} {
		if _, err := ParsePaths([]string{mapping}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", mapping, err)
		}
	}
}
