package storage

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/pail/pail/internal/sqlerr"
)

// Interrupted reports whether an error says nothing of what is stored: a request failed, or was canceled.
func Interrupted(err error) bool {
	return sqlerr.Is(err, sqlerr.IOError) || sqlerr.Is(err, sqlerr.QueryCanceled) || sqlerr.Is(err, sqlerr.AdminShutdown)
}

// IsFull reports whether the operating system has refused a write for lack of space, on the disk or in a quota.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// Replaced is the error of a file that is no longer the version that was listed.
func Replaced(path string) error {
	return sqlerr.New(sqlerr.UndefinedFile, "file %q was replaced while the statement ran", path).WithHint("Run the statement again.")
}

// Failure gives an error of the operating system its SQLSTATE. It returns nil, or an error that has one, as it is.
func Failure(verb, path string, err error) error {
	if _, coded := errors.AsType[*sqlerr.Error](err); err == nil || coded {
		return err
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	case IsFull(err):
		code = sqlerr.DiskFull
	}
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		err = wrapped.Err
	}
	return sqlerr.New(code, "could not %s %q: %v", verb, path, err)
}
