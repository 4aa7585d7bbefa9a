package types

// Category groups types for overload resolution, as pg_type.typcategory does.
type Category byte

// The categories.
const (
	ArrayCategory    Category = 'A'
	BooleanCategory  Category = 'B'
	DatetimeCategory Category = 'D'
	EnumCategory     Category = 'E'
	NetworkCategory  Category = 'I'
	NumberCategory   Category = 'N'
	PseudoCategory   Category = 'P'
	RangeCategory    Category = 'R'
	StringCategory   Category = 'S'
	TimespanCategory Category = 'T'
	UserCategory     Category = 'U'
	BitCategory      Category = 'V'
	UnknownCategory  Category = 'X'
	InternalCategory Category = 'Z'
)

type entry struct {
	name, display string
	oid, arrayOID uint32
	size          int16
	category      Category
}

var catalog = [...]entry{
	UnknownID:            {"unknown", "unknown", 705, 0, -2, UnknownCategory},
	BoolID:               {"bool", "boolean", 16, 1000, 1, BooleanCategory},
	Int2ID:               {"int2", "smallint", 21, 1005, 2, NumberCategory},
	Int4ID:               {"int4", "integer", 23, 1007, 4, NumberCategory},
	Int8ID:               {"int8", "bigint", 20, 1016, 8, NumberCategory},
	Float4ID:             {"float4", "real", 700, 1021, 4, NumberCategory},
	Float8ID:             {"float8", "double precision", 701, 1022, 8, NumberCategory},
	NumericID:            {"numeric", "numeric", 1700, 1231, -1, NumberCategory},
	TextID:               {"text", "text", 25, 1009, -1, StringCategory},
	VarcharID:            {"varchar", "character varying", 1043, 1015, -1, StringCategory},
	BpcharID:             {"bpchar", "character", 1042, 1014, -1, StringCategory},
	NameID:               {"name", "name", 19, 1003, 64, StringCategory},
	ByteaID:              {"bytea", "bytea", 17, 1001, -1, UserCategory},
	UUIDID:               {"uuid", "uuid", 2950, 2951, 16, UserCategory},
	DateID:               {"date", "date", 1082, 1182, 4, DatetimeCategory},
	TimeID:               {"time", "time without time zone", 1083, 1183, 8, DatetimeCategory},
	TimestampID:          {"timestamp", "timestamp without time zone", 1114, 1115, 8, DatetimeCategory},
	TimestamptzID:        {"timestamptz", "timestamp with time zone", 1184, 1185, 8, DatetimeCategory},
	IntervalID:           {"interval", "interval", 1186, 1187, 16, TimespanCategory},
	JSONID:               {"json", "json", 114, 199, -1, UserCategory},
	JSONBID:              {"jsonb", "jsonb", 3802, 3807, -1, UserCategory},
	JSONPathID:           {"jsonpath", "jsonpath", 4072, 4073, -1, UserCategory},
	OIDID:                {"oid", "oid", 26, 1028, 4, NumberCategory},
	TimetzID:             {"timetz", "time with time zone", 1266, 1270, 12, DatetimeCategory},
	BitID:                {"bit", "bit", 1560, 1561, -1, BitCategory},
	VarbitID:             {"varbit", "bit varying", 1562, 1563, -1, BitCategory},
	CharID:               {"char", `"char"`, 18, 1002, 1, InternalCategory},
	RegclassID:           {"regclass", "regclass", 2205, 2210, 4, NumberCategory},
	RegtypeID:            {"regtype", "regtype", 2206, 2211, 4, NumberCategory},
	RegprocID:            {"regproc", "regproc", 24, 1008, 4, NumberCategory},
	RegprocedureID:       {"regprocedure", "regprocedure", 2202, 2207, 4, NumberCategory},
	RegnamespaceID:       {"regnamespace", "regnamespace", 4089, 4090, 4, NumberCategory},
	RegroleID:            {"regrole", "regrole", 4096, 4097, 4, NumberCategory},
	XIDID:                {"xid", "xid", 28, 1011, 4, UserCategory},
	ACLItemID:            {"aclitem", "aclitem", 1033, 1034, 16, UserCategory},
	NodeTreeID:           {"pg_node_tree", "pg_node_tree", 194, 0, -1, InternalCategory},
	VoidID:               {"void", "void", 2278, 0, 4, PseudoCategory},
	RecordID:             {"record", "record", 2249, 2287, -1, PseudoCategory},
	InetID:               {"inet", "inet", 869, 1041, -1, NetworkCategory},
	CidrID:               {"cidr", "cidr", 650, 651, -1, NetworkCategory},
	Int4RangeID:          {"int4range", "int4range", 3904, 3905, -1, RangeCategory},
	Int8RangeID:          {"int8range", "int8range", 3926, 3927, -1, RangeCategory},
	NumRangeID:           {"numrange", "numrange", 3906, 3907, -1, RangeCategory},
	DateRangeID:          {"daterange", "daterange", 3912, 3913, -1, RangeCategory},
	TSRangeID:            {"tsrange", "tsrange", 3908, 3909, -1, RangeCategory},
	TstzRangeID:          {"tstzrange", "tstzrange", 3910, 3911, -1, RangeCategory},
	Int4MultirangeID:     {"int4multirange", "int4multirange", 4451, 6150, -1, RangeCategory},
	Int8MultirangeID:     {"int8multirange", "int8multirange", 4536, 6157, -1, RangeCategory},
	NumMultirangeID:      {"nummultirange", "nummultirange", 4532, 6151, -1, RangeCategory},
	DateMultirangeID:     {"datemultirange", "datemultirange", 4535, 6155, -1, RangeCategory},
	TSMultirangeID:       {"tsmultirange", "tsmultirange", 4533, 6152, -1, RangeCategory},
	TstzMultirangeID:     {"tstzmultirange", "tstzmultirange", 4534, 6153, -1, RangeCategory},
	AnyID:                {"any", "\"any\"", 2276, 0, 4, PseudoCategory},
	AnyElementID:         {"anyelement", "anyelement", 2283, 0, 4, PseudoCategory},
	AnyArrayID:           {"anyarray", "anyarray", 2277, 0, -1, PseudoCategory},
	AnyNonArrayID:        {"anynonarray", "anynonarray", 2776, 0, 4, PseudoCategory},
	AnyCompatibleID:      {"anycompatible", "anycompatible", 5077, 0, 4, PseudoCategory},
	AnyCompatibleArrayID: {"anycompatiblearray", "anycompatiblearray", 5078, 0, -1, PseudoCategory},
	AnyEnumID:            {"anyenum", "anyenum", 3500, 0, 4, PseudoCategory},
	AnyRangeID:           {"anyrange", "anyrange", 3831, 0, -1, PseudoCategory},
	AnyMultirangeID:      {"anymultirange", "anymultirange", 4537, 0, -1, PseudoCategory},
	ArrayID:              {size: -1, category: ArrayCategory},
	EnumID:               {size: 4, category: EnumCategory},
	DomainID:             {size: -1, category: UserCategory},
}

var vectorOIDs = map[ID]uint32{Int2ID: 22, OIDID: 30}

// String is the name that PostgreSQL's messages use, without the modifier.
func (t Type) String() string {
	if t.vector {
		return t.CatalogName()
	}
	if t.ID == ArrayID {
		return t.Element().String() + "[]"
	}
	if d := t.Definition(); d != nil {
		return d.Name
	}
	return catalog[t.ID].display
}

// CatalogName is pg_type.typname.
func (t Type) CatalogName() string {
	if t.vector {
		return catalog[t.Elem].name + "vector"
	}
	if t.ID == ArrayID {
		return "_" + t.Element().CatalogName()
	}
	if d := t.Definition(); d != nil {
		return d.Name
	}
	return catalog[t.ID].name
}

// OID is PostgreSQL's number for the type.
func (t Type) OID() uint32 {
	if d := t.Definition(); d != nil && t.ID == ArrayID {
		return d.ArrayOID
	} else if d != nil {
		return d.OID
	}
	if t.vector {
		return vectorOIDs[t.Elem]
	}
	if t.ID == ArrayID {
		return catalog[t.Elem].arrayOID
	}
	return catalog[t.ID].oid
}

// Size is pg_type.typlen.
func (t Type) Size() int16 { return catalog[t.ID].size }

// Category is pg_type.typcategory.
func (t Type) Category() Category { return catalog[t.ID].category }

// Preferred reports whether overload resolution favours t within its category.
func (t Type) Preferred() bool {
	switch t.ID {
	case BoolID, Float8ID, OIDID, TextID, TimestamptzID, IntervalID, VarbitID, InetID:
		return true
	default:
		return false
	}
}

// All lists every built-in type, arrays included.
func All() []Type {
	var all []Type
	for id, e := range catalog {
		if e.oid != 0 {
			all = append(all, Type{ID: ID(id)})
		}
		if e.arrayOID != 0 {
			all = append(all, ArrayOf(Type{ID: ID(id)}))
		}
	}
	return append(all, Int2Vector, OIDVector)
}

var byName, byOID = func() (map[string]Type, map[uint32]Type) {
	names, oids := map[string]Type{}, map[uint32]Type{}
	for _, t := range All() {
		names[t.CatalogName()], oids[t.OID()] = t, t
	}
	return names, oids
}()

// ByName finds a type by its CatalogName.
func ByName(name string) (Type, bool) {
	t, ok := byName[name]
	return t, ok
}

// ByOID finds a type by its OID.
func ByOID(oid uint32) (Type, bool) {
	t, ok := byOID[oid]
	return t, ok
}
