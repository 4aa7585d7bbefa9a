// Package integration tests pail against real PostgreSQL, SeaweedFS and Spark servers. `make test-integration` runs it.
package integration
