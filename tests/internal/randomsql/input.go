package randomsql

import "github.com/pail/pail/internal/types"

func joined(parts ...vocabulary) vocabulary {
	return func(d dice) (text string) {
		for _, part := range parts {
			text += part(d)
		}
		return text
	}
}

var (
	dateInput = words(`2024-01-08 ; 2024-1-8 ; 20240108 ; 240108 ; 1/8/2024 ; 01/02/03 ; 18/1/2024 ; 2024/01/08 ; 8.1.2024 ; January 8, 2024 ; ` +
		`8 Jan 2024 ; Jan-08-24 ; 08-Jan-2024 ; 2024-Jan-08 ; Mon, 8 Jan 2024 ; 2024.008 ; J2460318 ; 2023-02-29 ; 2024-13-01 ; 0000-01-01 ; 99-01-08`)
	timeInput   = words(`04:05 ; 4:5:6 ; 04:05:06.789 ; 040506 ; 04:05 PM ; 12:00 am ; 13:00 PM ; 23:59:60 ; 24:00:00 ; 24:00:01 ; 04:05:06.9999995`)
	zoneInput   = words(` ;  ; Z ;  UTC ; +02 ; -0830 ;  +5:45 ;  PST ;  CEST ; +16`)
	momentInput = joined(dateInput, func(d dice) string {
		return d.maybe(75, " "+timeInput(d)+zoneInput(d)+d.maybe(5, " Asia/Tokyo")) + d.maybe(10, d.oneOf(" BC", " AD"))
	})
	spanInput = phrases(3, `1 day ; -2 days ; 1.5 years ; 3 mons ; 0.25 month ; 2 w ; 90 min ; -1.5 h ; 10s ; 500 ms ; 7 us ; 1 decade ; 04:05 ; `+
		`-1:02:03.5 ; 1-2 ; -1-2 ; 5 ; +3 d`, " ")
	isoSpanInput = words(`P1Y2M3DT4H5M6.5S ; PT36H ; P2W ; P-1.5D ; P0001-02-03T04:05:06 ; PT ; P ; @ 1 day ago ; 1 day 2 hours ago`)
	numberInput  = joined(words(` ;  ;   ; - ; +`),
		words(`0 ; 007 ; 32768 ; 1_000 ; 1__0 ; 0x1F ; 0o17 ; 0b101 ; 1. ; .5 ; . ; 1e3 ; 1E-2 ; 1e ; 1e400 ; 1e-400 ; inf ; nan ; 1 2 ; 1,5 ; `), words(` ;  ;  `))
	arrayInput = joined(words(`{ ; { ; { ;  { ; [1:2]={ ; {{`), phrases(3, `1 ; 2 ;  3  ; NULL ; null ; "NULL" ; "4" ; "" ; a b ; \5 ; {1} ; `, ","), words(`} ; } ; }  ; }} ; `))
	jsonInput  = phrases(4, `{ ; } ; [ ; ] ; "a": ; 1 ; -0 ; 01 ; 1.e1 ; 1E+2 ; , ; "\u0041" ; "\ud83d" ; "\u0000" ; "\x" ; true ; nul ; {} ; [] ;  `, "")
)

// inputForms are the less usual spellings of each type, and some that are wrong.
var inputForms = map[types.ID]vocabulary{
	types.BoolID:                    words(`TRUE ; tr ; y ; on ; o ; of ; 1 ; 0 ;  no  ; 2 ; `),
	types.Int2ID:                    numberInput,
	types.Int4ID:                    numberInput,
	types.Int8ID:                    numberInput,
	types.NumericID:                 numberInput,
	types.Float4ID:                  numberInput,
	types.Float8ID:                  numberInput,
	types.DateID:                    momentInput,
	types.TimestampID:               momentInput,
	types.TimestamptzID:             momentInput,
	types.TimeID:                    joined(timeInput, zoneInput),
	types.TimetzID:                  joined(timeInput, zoneInput),
	types.IntervalID:                func(d dice) string { return pick(d, []vocabulary{spanInput, spanInput, isoSpanInput})(d) },
	types.ByteaID:                   words(`\x4A 4b ; \x4 ; \xzz ; a\\b ; \101 ; \400 ; \`),
	types.UUIDID:                    words(`{a0eebc99-9c0b4ef8-bb6d6bb9-bd380a11} ; a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11 ; a0eebc99 ; a-0eebc999c0b4ef8bb6d6bb9bd380a11`),
	types.ArrayID:                   arrayInput,
	types.InetID:                    addressInput,
	types.CidrID:                    addressInput,
	types.RangeOf(types.Int4).ID:    rangeInput,
	types.RangeOf(types.Numeric).ID: rangeInput,
	types.JSONID:                    jsonInput,
	types.JSONBID:                   jsonInput,
}
