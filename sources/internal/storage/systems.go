package storage

import "context"

// Systems is the System of all locations. The zero value is ready, and makes no request until it is given an s3:// path.
type Systems struct{ S3 S3 }

func (s *Systems) of(path string) System {
	if IsRemote(path) {
		return &s.S3
	}
	return Local{}
}

// Stat implements System.
func (s *Systems) Stat(ctx context.Context, path string) (Entry, error) {
	return s.of(path).Stat(ctx, path)
}

// List implements System.
func (s *Systems) List(ctx context.Context, folder string) ([]Entry, error) {
	return s.of(folder).List(ctx, folder)
}

// Tree implements System.
func (s *Systems) Tree(ctx context.Context, folder string) (Tree, error) {
	return s.of(folder).Tree(ctx, folder)
}

// Resolve implements System.
func (s *Systems) Resolve(path string) string { return s.of(path).Resolve(path) }

// Open implements System.
func (s *Systems) Open(ctx context.Context, file File) (Handle, error) {
	return s.of(file.Path).Open(ctx, file)
}
