package randomsql

import (
	"slices"
	"strings"
)

// A vocabulary draws the text of an argument for which few values of its type make sense.
type vocabulary func(dice) string

func words(values string) vocabulary {
	all := list(values)
	return func(d dice) string { return pick(d, all) }
}

// phrases strings up to n words together.
func phrases(n int, values string, separators ...string) vocabulary {
	word := words(values)
	return func(d dice) string {
		text := word(d)
		for range d.IntN(n) {
			text += pick(d, separators) + word(d)
		}
		return text
	}
}

var (
	small = words(strings.Join(smallIntegers, " ; "))
	units = words(`microseconds ; milliseconds ; second ; minute ; hour ; day ; week ; month ; quarter ; year ; decade ; century ; ` +
		`millennium ; dow ; isodow ; doy ; isoyear ; epoch ; julian ; timezone ; timezone_hour ; timezone_minute ; YEARS ; fortnight`)
	zones   = words(`UTC ; America/New_York ; Europe/London ; asia/kolkata ; Australia/Lord_Howe ; EST ; PDT ; +03 ; UTC-5:30 ; Nowhere`)
	regexes = phrases(3, `a ; b ; . ; a* ; b+ ; c? ; .* ; .+? ; (a) ; (b|c) ; (a|ab) ; (.)\1 ; [a-c] ; [^a] ; \d+ ; \w+ ; \s ; ^ ; $ ; \m ; \y ; `+
		`(?=b) ; (?<!a) ; a{2} ; [[:upper:]] ; , ; é ; (x)? ; (?:ab)* ; (`, "")
	regexFlags = words(` ;  ; i ; g ; gi ; n ; x ; q ; c ; z`)
	likes      = phrases(3, `% ; % ; _ ; a ; b ; A ; c ; \% ; \_ ; \\ ; é`, "")
	similars   = phrases(3, `% ; _ ; a ; b* ; (a|b) ; [a-c]+ ; c? ; . ; #"a#" ; a{2} ; #%`, "")
	escapes    = words(`# ; # ; \ ;  ; ab`)
	moments    = phrases(4, `YYYY ; YY ; Y,YYY ; IYYY ; MM ; Mon ; MONTH ; FMMonth ; DD ; DDD ; IDDD ; D ; ID ; Dy ; day ; HH ; HH24 ; MI ; SS ; MS ; `+
		`US ; FF2 ; SSSS ; AM ; p.m. ; BC ; W ; WW ; IW ; CC ; J ; Q ; RM ; TZ ; OF ; TZH ; DDth ; FMDD ; "at"`, " ", "-", ":", "")
	numbers = words(`999 ; 0000 ; FM999.99 ; 9,999,999.00 ; S999D9 ; 999MI ; 999PR ; 999S ; SG999 ; PL99 ; 9.99EEEE ; RN ; FMrn ; 999th ; 99V99 ; ` +
		`L999 ; FM0.0999 ; .99 ; 9G999 ; B999.9 ; "n="999 ; 99999999999999999999.999 ; FM9990 ; 9.9.9`)
	dateTexts = words(`2024-02-29 ; 2023-02-29 ; 05 Dec 2000 ; 20240131 ; 12/31/99 ; 2024-02-29 13:04:05.678 ; 1:02 PM ; 2024 366 ; 2020-53-7 ; x`)
	dateForms = words(`YYYY-MM-DD ; DD Mon YYYY ; YYYYMMDD ; MM/DD/YY ; YYYY-MM-DD HH24:MI:SS.MS ; HH12:MI AM ; YYYY DDD ; IYYY-IW-ID ; FXYYYY-MM-DD ; YYYY`)
	formats   = phrases(3, `%s ; %I ; %L ; %% ; %1$s ; %2$L ; %5s ; %-5s ; x ; %d`, "", " ")
	codings   = words(`hex ; base64 ; escape ; HEX ; rot13`)
	charsets  = words(`UTF8 ; utf-8 ; LATIN1 ; SQL_ASCII`)
	bounds    = words(`{2} ; {0} ; {1,2} ; {2,2} ; {-1} ; {} ; {NULL}`)
	moderate  = words(`0 ; 1 ; -1 ; 2 ; 0.5 ; -2.5 ; 10 ; 3.000 ; 0.001 ; 17.25 ; 100 ; NaN ; Infinity ; -Infinity`)
	decimals  = words(`0 ; 1 ; -1 ; 0.01 ; 2.505 ; -17.25 ; 3037000.4999 ; 99999999999999.99 ; -99999999999999.99 ; NaN`)
	nearby    = words(`2024-01-31 ; 2024-03-09 02:30 ; 2024-03-12 ; 2024-02-29 12:00 ; 2023-12-01`)
	strides   = words(`1 day ; 1 mon ; -7 days ; 36 hours ; 0`)
	brackets  = words(`[) ; [] ; (] ; () ; [[`)
	shares    = words(`0 ; 0.25 ; 0.5 ; 0.9 ; 1 ; 1.5`)
)

// vocabularies are found by a function's name and an argument's type. Each
// next argument of that type takes the next one, and nil leaves it free.
var vocabularies = byEachName(map[string][]vocabulary{
	"date_part:text extract:text":                       {units},
	"date_trunc:text":                                   {units, zones},
	"timezone:text date_add:text date_subtract:text":    {zones},
	"make_timestamptz:text generate_series:text":        {zones},
	"~:text ~*:text !~:text !~*:text":                   {nil, regexes},
	"~~:text ~~*:text !~~:text !~~*:text":               {nil, likes},
	"like:text notlike:text":                            {nil, likes},
	"like_escape:text":                                  {likes, escapes},
	"similar_to_escape:text":                            {similars, escapes},
	"substring:text":                                    {nil, regexes, escapes},
	"regexp_count:text regexp_instr:text":               {nil, regexes, regexFlags},
	"regexp_like:text regexp_substr:text":               {nil, regexes, regexFlags},
	"regexp_match:text regexp_matches:text":             {nil, regexes, regexFlags},
	"regexp_split_to_array:text":                        {nil, regexes, regexFlags},
	"regexp_split_to_table:text":                        {nil, regexes, regexFlags},
	"regexp_replace:text":                               {nil, regexes, words(`X ;  ; <\1> ; \&\& ; \\`), regexFlags},
	"regexp_count:int4 regexp_instr:int4":               {small, small, words(`0 ; 1 ; 2`), small},
	"regexp_substr:int4 regexp_replace:int4":            {small, small, small},
	"to_date:text to_timestamp:text":                    {dateTexts, dateForms},
	"to_number:text":                                    {words(`123 ; -12.5 ; 1,234.50 ; 12- ; <7> ;  42 ; $5 ; x`), numbers},
	"format:text":                                       {formats},
	"encode:text":                                       {codings},
	"decode:text":                                       {words(`6162 ; YWJj ; YQ== ; a\\b\001 ; 6 ; * ; `), codings},
	"convert:name convert_from:name convert_to:name":    {charsets, charsets},
	"length:name":                                       {charsets},
	"normalize:text is_normalized:text":                 {words("é ; e\u0301 ; ﬁ ; a"), words(`NFC ; NFD ; NFKC ; NFKD ; NFX`)},
	"unistr:text":                                       {words(`\0061 ; \+01F600 ; \u00e9\\ ; \d83d\de00 ; \d83d ; \x`)},
	"pg_input_is_valid:text pg_input_error_info:text":   {nil, words(`int4 ; numeric(2,1) ; date ; bool ; varchar(2) ; json ; text[]`)},
	"pg_size_bytes:text":                                {words(`1 ; 1.5 kB ; -2MB ; 3 tb ; 1e3 bytes ; 9999 PB ; 1 x ; `)},
	"jsonb_set_lax:text":                                {words(`raise_exception ; use_json_null ; delete_key ; return_target ; x`)},
	"repeat:int4 lpad:int4 rpad:int4 factorial:int8":    {small},
	"round:int4 trunc:int4":                             {small},
	"array_fill:int4[]":                                 {bounds, bounds},
	"^:numeric pow:numeric power:numeric":               {nil, moderate},
	"exp:numeric":                                       {moderate},
	"generate_series:int4 generate_series:int8":         {small, small, small},
	"generate_series:numeric":                           {moderate, moderate, words(`1 ; 0.5 ; -1.25 ; 0 ; NaN`)},
	"generate_series:timestamp":                         {nearby, nearby},
	"generate_series:timestamptz":                       {nearby, nearby},
	"generate_series:interval":                          {strides},
	"percentile_cont:float8 percentile_disc:float8":     {shares},
	"percentile_cont:float8[] percentile_disc:float8[]": {words(`{0.5} ; {1,0,NULL,0.3} ; {{0.1},{0.9}} ; {} ; {2}`)},
	"make_date:int4 make_timestamp:int4":                {nil, small, small, small, small},
	"make_timestamptz:int4":                             {nil, small, small, small, small},
	"int4range:text int8range:text numrange:text":       {brackets},
	"daterange:text tsrange:text tstzrange:text":        {brackets},
	"set_masklen:int4":                                  {words(`-1 ; 0 ; 8 ; 17 ; 32 ; 33 ; 128`)},
	"format_type:int4":                                  {words(`-1 ; 14 ; 655366`)},
})

func byEachName(grouped map[string][]vocabulary) map[string][]vocabulary {
	all := map[string][]vocabulary{}
	for names, v := range grouped {
		for name := range strings.FieldsSeq(names) {
			all[name] = v
		}
	}
	return all
}

// undetermined lists the functions whose results depend on more than their arguments, or on an order that SQL cannot fix.
var undetermined = strings.Fields(`version now transaction_timestamp statement_timestamp pg_backend_pid current_database current_query
	current_schemas current_setting any_value`)

// rowTyped lists the functions that need a column definition list, or a row to take one from.
var rowTyped = strings.Fields(`json_to_record jsonb_to_record json_to_recordset jsonb_to_recordset
	json_populate_record jsonb_populate_record json_populate_recordset jsonb_populate_recordset`)

// approximate lists the functions whose last bits depend on the C library or on the order of a sum.
var approximate = strings.Fields(`acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ||/ cos cosd cosh cot cotd erf erfc exp
	ln log log10 pow power ^ sin sind sinh tan tand tanh`)

// hidden reports the functions that are not drawn by name. A $ marks one that stands for a form of syntax.
func hidden(name string) bool {
	return name[0] == '$' || slices.Contains(undetermined, name) || slices.Contains(rowTyped, name)
}
