// Package stress holds bin/pail to its limits under load, on loopback. `make stress` runs it.
package stress
