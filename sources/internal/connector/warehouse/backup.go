package warehouse

import (
	"context"
	"errors"
	"fmt"

	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/iceberg/managed"
)

// CopyTables copies each saved table of one warehouse into another, and returns the definitions that name the copies.
func CopyTables(ctx context.Context, from, to *managed.Warehouse, d catalog.Definitions) (catalog.Definitions, error) {
	txn := to.Begin()
	defer txn.End()
	for name, r := range d.AllSaved() {
		if tableOf(r) == nil {
			continue
		}
		copied, err := txn.Copy(ctx, name.Name, from, tableOf(r))
		if err == nil {
			err = put(&d, to, r, copied)
		}
		if err != nil {
			return d, fmt.Errorf("table %s: %w", name, err)
		}
	}
	return d, nil
}

func put(d *catalog.Definitions, w *managed.Warehouse, old *catalog.Relation, t *managed.Table) error {
	r := *old
	err := Connector{Warehouse: w}.give(&r, t)
	if err == nil {
		d.Put(&r)
	}
	return err
}

// AdoptMoved saves the next version of each table that is no longer where it was written, and returns the definitions
// for Commit. It leaves as it is a table that fails.
func AdoptMoved(ctx context.Context, txn *managed.Txn, d catalog.Definitions) (_ catalog.Definitions, failures error) {
	for name, r := range d.AllSaved() {
		if tableOf(r) == nil || !txn.HasMoved(tableOf(r), connector.Options(r.Options).Value(managed.LocationOption)) {
			continue
		}
		_, err := Connector{Warehouse: txn.Warehouse}.snapshot(r)
		var adopted *managed.Table
		if err == nil {
			adopted, err = txn.Adopt(ctx, tableOf(r))
		}
		if err == nil {
			err = put(&d, txn.Warehouse, r, adopted)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("table %s: %w", name, err))
		}
	}
	return d, failures
}
