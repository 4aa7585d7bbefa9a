package datetime

import (
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// NamedZone is a zone as a value or a function's argument names it: in full, or by an abbreviation.
type NamedZone struct {
	*time.Location
	// meanings are the offsets that an abbreviation has had in Location, in order. With none, Location's own hold.
	meanings []meaning
}

type meaning struct {
	since  int64
	offset *time.Location
}

// At returns the zone that is meant at an instant. Before an abbreviation's first use, it has its first meaning.
func (z NamedZone) At(instant int64) *time.Location {
	if z.meanings == nil {
		return z.Location
	}
	begun := sort.Search(len(z.meanings), func(i int) bool { return z.meanings[i].since > instant })
	return z.meanings[max(begun-1, 0)].offset
}

// AtLocal is At for a time on the zone's own clocks.
func (z NamedZone) AtLocal(local int64) *time.Location {
	if z.meanings == nil {
		return z.Location
	}
	instant, err := FromLocal(local, z.Location)
	if err != nil { // near the ends of time, where some hours make no difference
		instant = local
	}
	return z.At(instant)
}

type abbreviationKind uint8

const (
	standardTime abbreviationKind = iota
	daylightTime
	// changingTime is an abbreviation whose offset has changed over the years.
	changingTime
)

type abbreviation struct {
	kind abbreviationKind
	zone func() NamedZone
}

// These are PostgreSQL's default abbreviations: by minutes east of Greenwich, or by the zone that says what they mean.
var (
	standardAbbreviations = map[int]string{
		-600: "hst taht", -570: "mart", -540: "akst gamt", -480: "pst", -420: "mst", -360: "cst galt",
		-300: "act cot est pet", -240: "amt ast bot", -210: "nft nst", -180: "bra brt gft pmst uyt wgt", -120: "fnt",
		-60: "azot egt", 0: "gmt uct ut utc wet z zulu", 60: "cet met mez wat", 120: "eet ist sast", 180: "eat fet",
		210: "irt", 240: "mut ret sct", 270: "aft", 300: "mvt pkt tft tjt uzt", 345: "npt", 360: "almt bdt btt xjt",
		390: "mmt", 420: "cxt ict wast", 480: "awst bnt bort cct hkt myt pht", 525: "acwst", 540: "jayt jst kst pwt",
		570: "acst cast", 600: "aest chut ddut ligt mpt pgt trut yapt", 630: "lhst", 660: "pont vut",
		720: "fjt gilt mht nzst nzt tvt wakt wft", 765: "chast", 780: "tot",
	}
	daylightAbbreviations = map[int]string{
		-480: "akdt", -420: "pdt", -360: "mdt", -300: "cdt", -240: "edt", -180: "adt clst pyst", -150: "ndt",
		-120: "brst pmdt uyst wgst", -60: "fnst", 0: "azost egst", 60: "bst wetdst",
		120: "bdst cest cetdst mest mesz metdst", 180: "eest eetdst idt", 240: "msd", 300: "must",
		360: "kgst pkst uzst yekst", 420: "almst", 480: "wadt", 540: "awsst ulast wdt", 600: "kdt",
		630: "acdt acsst cadt sadt", 660: "aedt aesst", 780: "fjst nzdt", 825: "chadt",
	}
	changingAbbreviations = map[string]string{
		"America/Argentina/Buenos_Aires": "arst art", "America/Asuncion": "pyt", "America/Caracas": "vet",
		"America/Guyana": "gyt", "America/Santiago": "clt", "Antarctica/Davis": "davt", "Antarctica/Mawson": "mawt",
		"Asia/Anadyr": "anast anat", "Asia/Ashgabat": "tmt", "Asia/Baku": "azst azt", "Asia/Bishkek": "kgt",
		"Asia/Colombo": "lkt", "Asia/Irkutsk": "irkst irkt", "Asia/Kamchatka": "petst pett",
		"Asia/Krasnoyarsk": "krast krat", "Asia/Magadan": "magst magt", "Asia/Novosibirsk": "novst novt",
		"Asia/Omsk": "omsst omst", "Asia/Singapore": "sgt", "Asia/Tbilisi": "gest get", "Asia/Ulaanbaatar": "ulat",
		"Asia/Vladivostok": "vlast vlat", "Asia/Yakutsk": "yakst yakt", "Asia/Yekaterinburg": "yekt",
		"Asia/Yerevan": "amst", "Atlantic/Stanley": "fkst fkt", "Australia/Lord_Howe": "lhdt",
		"Europe/Moscow": "msk", "Europe/Volgograd": "volt", "Indian/Chagos": "iot", "Pacific/Easter": "easst east",
		"Pacific/Fakaofo": "tkt", "Pacific/Kiritimati": "lint", "Pacific/Kosrae": "kost", "Pacific/Niue": "nut",
		"Pacific/Rarotonga": "ckt",
	}
)

var abbreviations = func() map[string]abbreviation {
	all := map[string]abbreviation{}
	for kind, byMinutes := range map[abbreviationKind]map[int]string{
		standardTime: standardAbbreviations, daylightTime: daylightAbbreviations,
	} {
		for word, minutes := range byWord(byMinutes) {
			zone := NamedZone{Location: time.FixedZone(strings.ToUpper(word), minutes*60)}
			all[word] = abbreviation{kind, func() NamedZone { return zone }}
		}
	}
	for word, name := range byWord(changingAbbreviations) {
		all[word] = abbreviation{changingTime, sync.OnceValue(func() NamedZone { return traceAbbreviation(word, name) })}
	}
	return all
}()

// Abbreviation is what one means at some time.
type Abbreviation struct {
	Name string
	// Offset is in seconds east of Greenwich.
	Offset   int
	Daylight bool
}

// Abbreviations lists all that input may use, in order.
func Abbreviations(now time.Time) (all []Abbreviation) {
	for _, word := range slices.Sorted(maps.Keys(abbreviations)) {
		a := abbreviations[word]
		local := now.In(a.zone().At(FromTime(now)))
		_, offset := local.Zone()
		all = append(all, Abbreviation{strings.ToUpper(word), offset, a.kind == daylightTime || local.IsDST()})
	}
	return all
}

// traceAbbreviation finds the periods in which a zone went by an abbreviation. The zone database has dropped most of them.
func traceAbbreviation(word, zoneName string) NamedZone {
	const firstYear, lastYear = 1800, 2100
	var z NamedZone
	z.Location, _ = findZone(zoneName) // the program carries the database
	for t := time.Date(firstYear, 1, 1, 0, 0, 0, 0, z.Location); t.Year() < lastYear; {
		if name, offset := t.Zone(); strings.EqualFold(name, word) {
			z.meanings = append(z.meanings, meaning{FromTime(t), time.FixedZone(name, offset)})
		}
		_, end := t.ZoneBounds()
		if !end.After(t) {
			break
		}
		t = end
	}
	return z
}
