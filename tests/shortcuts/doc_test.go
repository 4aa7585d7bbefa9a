// Package shortcuts checks the plans that only large tables get, against the same query with a fence that rules them out.
package shortcuts
