package iceberg

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

const (
	// ownMounts is set for a copy of this program whose mounts no other process sees.
	ownMounts    = "PAIL_TEST_OWN_MOUNTS"
	reserveBytes = 1 << 20
)

// smallDisk returns a folder that holds 16 MiB. Mounting one takes a namespace, so the test runs again in a
// process that has one, and this one gets "".
func smallDisk(t *testing.T) string {
	t.Helper()
	if os.Getenv(ownMounts) != "" {
		folder := t.TempDir()
		if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=16m"); err != nil {
			t.Skipf("this user may not mount a file system: %v", err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(folder, syscall.MNT_DETACH) })
		return folder
	}
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), ownMounts+"=1"), &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	output, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		t.Skipf("this user may not make a namespace: %v", err)
	}
	t.Logf("%s", output)
	must(t, err)
	return ""
}

// fill takes all the room that is left in a folder.
func fill(t *testing.T, folder string) {
	t.Helper()
	f, err := os.OpenFile(filepath.Join(folder, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer f.Close()
	if _, err := f.Write(make([]byte, 16<<20)); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
}

func wantWholeReserve(t *testing.T, dataDir, after string) {
	t.Helper()
	info, err := os.Stat(filepath.Join(dataDir, "reserve"))
	if must(t, err); info.Size() != reserveBytes {
		t.Errorf("after %s, the reserve has %d bytes", after, info.Size())
	}
}

func TestSQLFreesAFullDisk(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	config := engine.Config{DataDir: filepath.Join(disk, "data"), DiskReserve: reserveBytes}
	forget := func(table string) string { return `ALTER TABLE ` + table + ` SET (keep_snapshots = 1)` }
	t.Run("before a restart", func(t *testing.T) {
		c := sqltest.OpenWith(t, config).Connect(t)
		for name, count := range map[string]int{"a": 9000, "b": 9000, "c": 9000, "d": 9000, "e": 9000, "large": 90000} {
			c.Must(fmt.Sprintf(`CREATE TABLE %s AS SELECT g, md5(g::text) AS s FROM generate_series(1, %d) g`, name, count))
		}
		c.Must(`DELETE FROM c WHERE g > 10; DELETE FROM large WHERE g = 1`)
		for _, statements := range [][]string{{`DROP TABLE a`}, {`TRUNCATE b`, forget("b"), `VACUUM b`}, {forget("c"), `VACUUM c`}} {
			fill(t, disk)
			wantCode(t, c, `INSERT INTO e VALUES (0)`, sqlerr.DiskFull)
			wantCode(t, c, `CREATE VIEW v AS SELECT 1`, sqlerr.DiskFull)
			for _, sql := range statements {
				c.Must(sql)
			}
			wantWholeReserve(t, config.DataDir, statements[0])
		}
		fill(t, disk)
	})
	c := sqltest.OpenWith(t, config).Connect(t)
	c.Must(`TRUNCATE d`)
	c.Must(forget("d"))
	c.Must(`VACUUM`) // which has no room to rewrite the large table
	wantWholeReserve(t, config.DataDir, "a restart and VACUUM")
	c.Must(`INSERT INTO e VALUES (0)`)
	for name, want := range map[string]string{"b": "0", "c": "10", "d": "0", "e": "9001", "large": "89999"} {
		wantRows(t, c, `SELECT count(g) FROM `+name, want)
	}
}
