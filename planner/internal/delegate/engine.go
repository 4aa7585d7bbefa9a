package delegate

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/planner/internal/draft"
)

// ChooseSpark returns spark, which may be nil, if the query is for it: it can
// read one of the scans that the settings would send there.
func ChooseSpark(d *draft.Draft, spark remote.Server) remote.Server {
	required := d.Settings.Engine == settings.SparkEngine
	if d.Settings.Engine == settings.LocalEngine || !d.Enabled(rule.Delegate) || spark == nil && !required {
		return nil
	}
	large := slices.DeleteFunc(scans(d), func(scan *plan.Scan) bool { return !isForSpark(d, scan) })
	if len(large) > 0 && spark == nil {
		d.Fail(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "pail.engine is spark, but the server has no Spark").WithHint("Start pail with --spark."))
		return nil
	}
	var refusals []error
	for _, scan := range large {
		_, _, err := spark.Relation(remote.Read{Context: d.Exprs.Env.Context, Table: scan.Table, Request: d.Request(scan)}, "t")
		if err == nil {
			return spark
		}
		refusals = append(refusals, err)
	}
	for _, refusal := range refusals {
		if required {
			d.Fail(sqlerr.New(sqlerr.FeatureNotSupported, "the query cannot run on Spark: %v", refusal).WithHint("Set pail.engine to auto or local."))
		}
		d.Decide(physical.KeptLocal, physical.Untranslatable, "%v", refusal)
	}
	return nil
}

// isForSpark exempts the system catalog, so that clients work under any engine.
func isForSpark(d *draft.Draft, scan *plan.Scan) bool {
	source := d.Ask(scan)
	if d.Settings.Engine == settings.SparkEngine {
		return !source.System
	}
	return !source.System && !isRemote(scan) && source.Bytes > d.Settings.SparkThreshold
}
