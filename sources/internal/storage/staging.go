package storage

import (
	"context"
	"strings"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

const (
	// SuccessMarker is the empty file that Spark ends a folder with.
	SuccessMarker = "_SUCCESS"
	// UnfinishedMarker begins the name of a file that keeps pail from reading its folder.
	UnfinishedMarker = "_pail_unfinished_"
	// CleanupPeriod bounds the removal of what a failed write has left.
	CleanupPeriod = 5 * time.Second

	// DuplicateFile is the SQLSTATE of a folder that a writer cannot have to itself.
	DuplicateFile sqlerr.Code = "58P02"
)

// Stager is a Store that can fill a folder so that readers find all of its files or none.
type Stager interface {
	// Stage claims a folder that is absent or empty.
	Stage(ctx context.Context, folder string) (Staging, error)
	// StageReplacement claims a folder whose files, if it has any, are to be replaced at once. They must pass CheckReplaceable.
	StageReplacement(ctx context.Context, folder string) (Staging, error)
}

// Staging is a folder whose files are being written.
type Staging interface {
	// Folder is the local one to write them in, wherever they are to go.
	Folder() string
	// Publish puts the finished files in their place. The name of each holds job, and may begin with key=value folders.
	Publish(ctx context.Context, job string, names []string) error
	// Close removes what was not published, and gives up the claim. It may be called again.
	Close()
}

// CheckFinished fails if a hidden entry says that pail is still writing its folder, or was when it was stopped.
func CheckFinished(hidden Entry) error {
	if !strings.HasPrefix(hidden.Name(), UnfinishedMarker) {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "folder %q holds a COPY that has not finished", Parent(hidden.Path)).
		WithHint("If no COPY is running, empty the folder.")
}

// NotEmpty is the error for a folder that a COPY cannot have to itself.
func NotEmpty(folder string) error {
	return sqlerr.New(DuplicateFile, "folder %q is not empty", folder).WithHint("The option overwrite replaces its files.")
}
