// Package clients runs real drivers and tools against a built pail. Its tests need the build tag clients: see tests/README.md.
package clients
