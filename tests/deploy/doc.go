// Package deploy checks compose/ and the packages, as far as that can be done with no Docker engine. `make test-deploy` runs it.
package deploy
