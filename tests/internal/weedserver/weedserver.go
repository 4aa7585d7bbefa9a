// Package weedserver runs a real SeaweedFS for a test: an S3 store and an Iceberg REST catalog.
package weedserver

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/pail/pail/tests/internal/s3test"
)

const loopback = "127.0.0.1"

// Server has the URLs of the two services. S3 takes the keys of package s3test.
type Server struct {
	S3, Catalog string

	t       *testing.T
	home    string
	args    []string
	process *exec.Cmd
	exited  chan struct{}
}

// Start runs a new server until the test ends.
func Start(t *testing.T) *Server {
	t.Helper()
	s := &Server{t: t, home: t.TempDir()}
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`,
		s3test.AccessKey, s3test.SecretKey)
	if err := os.WriteFile(filepath.Join(s.home, "s3.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	s.args = []string{
		"server", "-dir=" + s.home, "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false", "-master.volumeSizeLimitMB=64",
		"-volume.max=100", "-s3", "-s3.ip.bind=" + loopback, "-s3.config=s3.json", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	ports := freePorts(t, "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc", "s3.port.iceberg")
	for flag, port := range ports {
		s.args = append(s.args, "-"+flag+"="+port)
	}
	s.S3, s.Catalog = "http://"+loopback+":"+ports["s3.port"], "http://"+loopback+":"+ports["s3.port.iceberg"]
	t.Cleanup(s.stop)
	s.run()
	return s
}

func (s *Server) run() {
	s.t.Helper()
	logPath := filepath.Join(s.home, "log")
	log, err := os.Create(logPath)
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	process := exec.CommandContext(s.t.Context(), cmp.Or(os.Getenv("PAIL_WEED"), "weed"), s.args...)
	process.Dir, process.Stdout, process.Stderr = s.home, log, log
	if err := process.Start(); err != nil {
		s.t.Fatalf("%v\nPAIL_WEED names SeaweedFS's program, if it is not on PATH.", err)
	}
	s.process, s.exited = process, make(chan struct{})
	go func() {
		_ = process.Wait()
		close(s.exited)
	}()
	for deadline := time.After(time.Minute); !s.answers(s.S3) || !s.answers(s.Catalog); {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-s.exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(logPath)
		s.t.Fatalf("SeaweedFS did not start:\n%s", text)
	}
}

// CreateTableBucket makes a bucket for the catalog's tables. Its name is the prefix of their routes.
func (s *Server) CreateTableBucket(name string) {
	s.t.Helper()
	body := fmt.Sprintf(`{"name": %q}`, name)
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPut, s.S3+"/buckets", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	keys, digest := aws.Credentials{AccessKeyID: s3test.AccessKey, SecretAccessKey: s3test.SecretKey}, fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	if err := v4.NewSigner().SignHTTP(s.t.Context(), keys, request, digest, "s3tables", s3test.Region, time.Now()); err != nil {
		s.t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		s.t.Fatalf("creating a table bucket: %s", response.Status)
	}
}

func (s *Server) answers(url string) bool {
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, url, nil)
	response, err := (&http.Client{Timeout: time.Second}).Do(request)
	return err == nil && response.Body.Close() == nil
}

func (s *Server) stop() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		<-s.exited
	}
}

// freePorts holds each until it has all, so that they differ.
func freePorts(t *testing.T, names ...string) map[string]string {
	t.Helper()
	ports := map[string]string{}
	for _, name := range names {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", loopback+":0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports[name] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}
