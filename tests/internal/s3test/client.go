// Package s3test gives tests an object store on loopback, and fills it.
package s3test

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The dummy keys of every test's store.
const (
	AccessKey = "dummy-access-key"
	SecretKey = "dummy-secret-key"
	Region    = "us-east-1"
)

// Use points the process's AWS variables at an endpoint, and at nothing else, until the test ends.
func Use(t *testing.T, endpoint string) {
	t.Helper()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false", "AWS_REGION": Region,
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

// Bucket is a test's own way into a store, beside pail's.
type Bucket struct {
	Name   string
	t      *testing.T
	client *s3.Client
}

// OpenBucket returns a bucket that exists, or that Create is to make.
func OpenBucket(t *testing.T, endpoint, name string) *Bucket {
	return &Bucket{Name: name, t: t, client: s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: Region, Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})}
}

func (b *Bucket) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Create makes the bucket.
func (b *Bucket) Create() *Bucket {
	_, err := b.client.CreateBucket(b.t.Context(), &s3.CreateBucketInput{Bucket: &b.Name})
	b.check(err)
	return b
}

// Put writes an object.
func (b *Bucket) Put(key, content string) {
	b.t.Helper()
	_, err := b.client.PutObject(b.t.Context(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: bytes.NewReader([]byte(content))})
	b.check(err)
}

// Get reads an object.
func (b *Bucket) Get(key string) []byte {
	b.t.Helper()
	object, err := b.client.GetObject(b.t.Context(), &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
	b.check(err)
	defer object.Body.Close()
	content, err := io.ReadAll(object.Body)
	b.check(err)
	return content
}

// Upload copies a local folder's files under a prefix.
func (b *Bucket) Upload(folder, prefix string) {
	b.t.Helper()
	b.check(fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, path))
		b.Put(prefix+"/"+path, string(content))
		return err
	}))
}

// Download copies all objects to a local folder.
func (b *Bucket) Download(folder string) {
	b.t.Helper()
	for _, key := range b.Keys("") {
		path := filepath.Join(folder, key)
		b.check(os.MkdirAll(filepath.Dir(path), 0o700))
		b.check(os.WriteFile(path, b.Get(key), 0o600))
	}
}

// Keys lists those that have a prefix.
func (b *Bucket) Keys(prefix string) (keys []string) {
	b.t.Helper()
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(b.t.Context())
		b.check(err)
		for _, object := range page.Contents {
			keys = append(keys, aws.ToString(object.Key))
		}
	}
	return keys
}

// Remove removes objects.
func (b *Bucket) Remove(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		_, err := b.client.DeleteObject(b.t.Context(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
		b.check(err)
	}
}
