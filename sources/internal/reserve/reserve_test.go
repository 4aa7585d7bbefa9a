package reserve

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

const size = 8 * step

func sizeOf(t *testing.T, folder string) int64 {
	t.Helper()
	info, err := os.Stat(filepath.Join(folder, FileName))
	if err != nil {
		t.Fatal(err)
	}
	return info.Size()
}

func TestAWriteTakesOnlyWhatItNeedsAndMay(t *testing.T) {
	for _, c := range []struct {
		name         string
		spend        func(*Reserve, func() error) error
		needed, left int64
		refusal      error
		want         error
	}{
		{"nothing", (*Reserve).Spend, 0, size, syscall.ENOSPC, nil},
		{"a little", (*Reserve).Spend, step + 1, size - 2*step, syscall.ENOSPC, nil},
		{"all, under a quota", (*Reserve).Spend, size, 0, syscall.EDQUOT, nil},
		{"too much", (*Reserve).Spend, size + 1, 0, syscall.ENOSPC, syscall.ENOSPC},
		{"over half", (*Reserve).SpendHalf, size/2 + 1, size / 2, syscall.ENOSPC, syscall.ENOSPC},
		{"another failure", (*Reserve).Spend, 1, size, syscall.EIO, syscall.EIO},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := t.TempDir()
			r := Open(folder, size)
			defer r.Close()
			err := c.spend(r, func() error {
				if size-sizeOf(t, folder) < c.needed {
					return c.refusal
				}
				return nil
			})
			if left := sizeOf(t, folder); !errors.Is(err, c.want) || left != c.left {
				t.Errorf("got %v with %d bytes left, want %v with %d", err, left, c.want, c.left)
			}
			if r.Refill(); sizeOf(t, folder) != size {
				t.Errorf("it was refilled to %d bytes", sizeOf(t, folder))
			}
		})
	}
}

func TestAFileOfHolesIsFilled(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, FileName)
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, size)); err != nil {
		t.Fatal(err)
	}
	defer Open(folder, size).Close()
	data, err := os.ReadFile(path)
	if err != nil || len(data) != size || [16]byte(data[size-16:]) == [16]byte{} {
		t.Errorf("the ballast of %d bytes still has holes: %v", len(data), err)
	}
}
