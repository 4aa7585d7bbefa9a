// Package postgres compares pail with a real PostgreSQL 16. Its tests need the build tag "postgres".
package postgres
