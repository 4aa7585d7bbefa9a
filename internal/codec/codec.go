// Package codec converts values to and from PostgreSQL's text and binary
// forms, and defines their order.
package codec
