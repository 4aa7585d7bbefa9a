// Package iceberg tests what .cases files cannot of Iceberg tables: crashes, faults, concurrency, and other readers.
package iceberg
