// Package shortcuts checks the plans and loops that only some inputs get, against the same query in a form that rules them out.
package shortcuts
