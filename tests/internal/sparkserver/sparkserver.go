// Package sparkserver runs a real Spark Connect server for a test, on loopback.
package sparkserver

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Server is a running Spark.
type Server struct {
	// Address is its host and port.
	Address string
	// EventLog is the folder in which it records what it does.
	EventLog string
	// Bucket is the folder that it sees as s3a://data.
	Bucket string
}

// Start runs the Spark at SPARK_HOME until the test ends. master is such as local[2].
func Start(t *testing.T, master string) *Server {
	t.Helper()
	home := os.Getenv("SPARK_HOME")
	if home == "" {
		t.Fatal("SPARK_HOME must name a Spark 4.1, such as the folder of the pyspark package")
	}
	s, folder := &Server{Address: freeAddress(t), EventLog: t.TempDir(), Bucket: t.TempDir()}, t.TempDir()
	host, port, _ := net.SplitHostPort(s.Address)
	// The first two make a JVM start sooner, and run slower. Its zone must change no answer.
	const javaOptions = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=America/Sao_Paulo"
	args := []string{"--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "--master", master, "--driver-memory", "2g"}
	for _, setting := range []string{
		"connect.grpc.binding.address=" + host, "connect.grpc.binding.port=" + port, "ui.enabled=false", "master.rest.enabled=false",
		"local.dir=" + folder, "driver.extraJavaOptions=" + javaOptions, "executor.extraJavaOptions=" + javaOptions,
		"eventLog.enabled=true", "eventLog.dir=" + s.EventLog, "eventLog.compress=false", "eventLog.rolling.enabled=false",
		"sql.shuffle.partitions=2", "sql.autoBroadcastJoinThreshold=-1",
		"sql.legacy.statisticalAggregate=true", // a cluster's default that must change no answer
		// Spark comes with no client of S3, but Hadoop can give a folder any scheme.
		"hadoop.fs.s3a.impl=org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme",
		"hadoop.fs.viewfs.mounttable.data.linkFallback=file://" + s.Bucket,
	} {
		args = append(args, "--conf", "spark."+setting)
	}
	var log bytes.Buffer
	cmd := tethered(t, filepath.Join(home, "bin", "spark-submit"), append(args, "spark-internal"))
	cmd.Env = append(os.Environ(), "SPARK_LOCAL_IP="+host, "SPARK_LOCAL_HOSTNAME=localhost", "SPARK_SCALA_VERSION=2.13")
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	for deadline := time.After(3 * time.Minute); ; {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Address)
		if err == nil {
			_ = conn.Close()
			return s
		}
		select {
		case <-exited:
			t.Fatalf("Spark did not start:\n%s", &log)
		case <-deadline:
			t.Fatal(err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// tethered returns a command that ends with the test, as do its children. A test that
// times out or is killed cleans nothing up, so a shell also waits for its pipe to close.
func tethered(t *testing.T, program string, args []string) *exec.Cmd {
	t.Helper()
	watched, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = watched.Close(), held.Close() })
	const script = `(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$0" "$@"`
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, program}, args...)...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{watched}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// URL is what --spark takes.
func (s *Server) URL() string { return "sc://" + s.Address }

// Event is a line of the event log. Each kind has only some of the fields.
type Event struct {
	Plan      string            `json:"physicalPlanDescription"`
	Settings  map[string]string `json:"modifiedConfigs"`
	JobResult struct {
		Exception struct{ Message string }
	} `json:"Job Result"`
	End  struct{ Reason string } `json:"Task End Reason"`
	Task struct {
		Executor string `json:"Executor ID"`
	} `json:"Task Info"`
}

// Await returns the first event that holds some text and passes a test. The log is written a little after the fact.
func (s *Server) Await(t *testing.T, what string, wanted func(Event) bool) Event {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		files, _ := filepath.Glob(filepath.Join(s.EventLog, "[^.]*"))
		for _, file := range files {
			text, _ := os.ReadFile(file)
			for line := range bytes.Lines(text) {
				if e := (Event{}); bytes.Contains(line, []byte(what)) && json.Unmarshal(line, &e) == nil && wanted(e) {
					return e
				}
			}
		}
	}
	t.Fatalf("Spark logged no such event with %q", what)
	return Event{}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
