package storage

import (
	"regexp"
	"strings"

	"github.com/google/uuid"

	"github.com/pail/pail/internal/sqlerr"
)

// No object store can exchange two folders, so a COPY that overwrites one marks which of its files count.
// Each marker's name ends with the job's.
const (
	// StartedMarker hides the job's files, unless there is a CommittedMarker too.
	StartedMarker = "_pail_started_"
	// CommittedMarker hides those that the job replaces. It is a JSON array of their paths within the folder.
	CommittedMarker = "_pail_committed_"
)

// NewJob returns the name of one, which goes into those of its files. The names of the jobs that replace a folder
// are UUIDs of version 7, so they can be told from others, and sort by when they began.
func NewJob(replaces bool) string {
	if replaces {
		return uuid.Must(uuid.NewV7()).String()
	}
	return uuid.NewString()
}

// ReplacingJob returns the job that wrote a file, if that replaced its folder, or else "".
func ReplacingJob(file string) string {
	const jobBytes, versionAt = 36, 14
	name, isPart := strings.CutPrefix(file[strings.LastIndexByte(file, '/')+1:], "part-")
	if _, job, _ := strings.Cut(name, "-"); isPart && len(job) > jobBytes && job[versionAt] == '7' && uuid.Validate(job[:jobBytes]) == nil {
		return job[:jobBytes]
	}
	return ""
}

var writersMarker = regexp.MustCompile(`^(_SUCCESS|_(common_)?metadata|_(pail|started|committed)_.*|\..*\.crc)$`)

// CheckReplaceable fails unless an entry, at some depth in a folder, is a part of a plain table of Parquet files.
// So a mistaken path does not cost a lake, or a table that has a log.
func CheckReplaceable(folder, entry string, isFolder bool) error {
	name := entry[strings.LastIndexByte(entry, '/')+1:]
	if isFolder && strings.Contains(name, "=") || !isFolder && (strings.HasSuffix(name, ".parquet") || writersMarker.MatchString(name)) {
		return nil
	}
	return sqlerr.New(DuplicateFile, "cannot overwrite folder %q, which holds %q", folder, strings.TrimPrefix(entry, folder+"/")).
		WithDetail("COPY replaces only Parquet files, their key=value folders, and their writers' markers.")
}
