package catalog

import (
	_ "embed"
	"strings"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

// zoneNames are those of the zone database, which package time cannot list.
//
//go:embed zone_names.txt
var zoneNames string

// zoneLists declares the functions behind the views of the same names. Each gives the offsets of the present.
func zoneLists() lift.Set {
	return lift.Set{
		lift.Table("pg_timezone_names() (name text, abbrev text, utc_offset interval, is_dst bool) stable", listZones),
		lift.Table("pg_timezone_abbrevs() (abbrev text, utc_offset interval, is_dst bool) stable", listAbbreviations),
	}
}

func offsetValue(seconds int) types.Value {
	return types.Value{Interval: datetime.Interval{Micros: int64(seconds) * datetime.MicrosPerSecond}}
}

func listZones(c *lift.Call, _ []types.Value) (rows []types.Value, _ error) {
	for name := range strings.FieldsSeq(zoneNames) {
		if zone, err := datetime.LoadZone(name); err == nil { // an older database lacks the newest names
			now := c.Env.TransactionStart().In(zone)
			abbreviation, offset := now.Zone()
			rows = append(rows, lift.String(name), lift.String(abbreviation), offsetValue(offset), lift.Bool(now.IsDST()))
		}
	}
	return rows, nil
}

func listAbbreviations(c *lift.Call, _ []types.Value) (rows []types.Value, _ error) {
	for _, a := range datetime.Abbreviations(c.Env.TransactionStart()) {
		rows = append(rows, lift.String(a.Name), offsetValue(a.Offset), lift.Bool(a.Daylight))
	}
	return rows, nil
}
