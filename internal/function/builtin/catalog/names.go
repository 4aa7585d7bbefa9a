package catalog

import (
	"fmt"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func names() lift.Set {
	all := lift.ForTypes("regclass regtype regproc regprocedure regnamespace regrole", func(t types.Type, of func(string) string) lift.Set {
		return lift.Set{lift.Values(of("to_T(text) T stable"), func(c *lift.Call, args []types.Value) (types.Value, error) {
			v, absent := codec.ParseText(t, args[0].String, c.Env.Style)
			// A type's modifier is checked by the grammar, whose errors stand.
			if t == types.Regtype && (sqlerr.Is(absent, sqlerr.SyntaxError) || sqlerr.Is(absent, sqlerr.InvalidParameterValue)) {
				return v, absent
			}
			v.Null = absent != nil
			return v, nil
		})}
	})
	// All of these live in pg_catalog, which is always searched.
	for kind := range strings.FieldsSeq("collation conversion opclass operator opfamily statistics_obj ts_config ts_dict ts_parser ts_template") {
		all = append(all, constant("pg_"+kind+"_is_visible(oid) bool", lift.Bool(true)))
	}
	return append(all,
		ofRelation("pg_table_is_visible(oid) bool", func(r function.Relation) types.Value { return lift.Bool(r.Visible()) }),
		asking("pg_type_is_visible(oid) bool", func(catalog function.Catalog, args []types.Value) types.Value {
			if _, builtin := types.ByOID(oid(args[0])); builtin {
				return lift.Bool(true)
			}
			visible, exists := catalog.TypeIsVisible(oid(args[0]))
			return types.Value{Bool: visible, Null: !exists}
		}),
		ofRoutine("pg_function_is_visible(oid) bool", func(f *function.Function) types.Value { return lift.Bool(!strings.Contains(f.Name, ".")) },
			func(f function.Defined) types.Value { return lift.Bool(f.Visible()) }),
		asking("pg_get_userbyid(oid) name", func(catalog function.Catalog, args []types.Value) types.Value {
			if name := catalog.RoleName(oid(args[0])); name != "" {
				return lift.String(name)
			}
			return lift.String(fmt.Sprintf("unknown (OID=%d)", args[0].Int))
		}),
		asking("pg_my_temp_schema() oid", func(catalog function.Catalog, _ []types.Value) types.Value {
			return lift.Int(int64(catalog.TemporarySchema()))
		}),
		lift.Values("$name_byte(name, int4) char", nameByte),
		constant("pg_is_other_temp_schema(oid) bool", lift.Bool(false)),
		lift.Pure1("pg_encoding_to_char(int4) name", func(n int64) string { return encodings[n] }),
		lift.Pure1("pg_char_to_encoding(name) int4", encodingNumber),
	)
}

// nameByte is name[i]. In PostgreSQL a name is an array of 64 bytes, counted from 0 and padded with zeros.
func nameByte(_ *lift.Call, args []types.Value) (types.Value, error) {
	const nameBytes = 64
	name, i := args[0].String, args[1].Int
	if i >= 0 && i < int64(len(name)) {
		return lift.String(codec.Char(name[i])), nil
	}
	return types.Value{Null: i < 0 || i >= nameBytes}, nil
}

// encodings are PostgreSQL's, by its numbers.
var encodings = func() map[int64]string {
	byNumber := map[int64]string{}
	for n, name := range strings.Fields(`SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8 MULE_INTERNAL
		LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R
		WIN1251 WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U
		SJIS BIG5 GBK UHC GB18030 JOHAB SHIFT_JIS_2004`) {
		byNumber[int64(n)] = name
	}
	return byNumber
}()

func encodingNumber(name string) int64 {
	bare := strings.NewReplacer("-", "", "_", "")
	for n, known := range encodings {
		if strings.EqualFold(bare.Replace(name), bare.Replace(known)) {
			return n
		}
	}
	return -1
}

func comments() lift.Set {
	inClass := func(catalog function.Catalog, args []types.Value) types.Value {
		return nullIfEmpty(catalog.Comment(args[1].String, oid(args[0]), 0))
	}
	return lift.Set{
		asking("obj_description(oid, name) text", inClass),
		asking("shobj_description(oid, name) text", inClass),
		asking("obj_description(oid) text", func(catalog function.Catalog, args []types.Value) types.Value {
			return nullIfEmpty(catalog.Comment("", oid(args[0]), 0))
		}),
		asking("col_description(oid, int4) text", func(catalog function.Catalog, args []types.Value) types.Value {
			return nullIfEmpty(catalog.Comment("pg_class", oid(args[0]), int(args[1].Int)))
		}),
	}
}
