package wire_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/core/codec/wire"
)

const (
	user = `package shop;
		message User { int32 id = 1; string email = 2; Address home = 4; optional Tier tier = 5; }
		message Address { string city = 1; string street = 2; }
		enum Tier { FREE = 0; PAID = 1; }`
	kim = "\x08\x07\x12\x06secret\x22\x03\x0a\x01L"

	importsTime = `import "google/protobuf/timestamp.proto"; `
)

func sized(number protowire.Number, content string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content))
}

func numberOf(schema, field string) string {
	match := regexp.MustCompile(` ` + field + ` = (\d+)`).FindStringSubmatch(schema)
	return append(match, "", "")[1]
}

func TestMessageIndexes(t *testing.T) {
	h := newHarness(t)
	frame := h.register("in", sr.TypeProtobuf, proto3+`message A { int32 id = 1; }
		message B { map<string, string> m = 1; message C { int32 c = 1; } uint64 u = 2; }`)
	p := h.with(readsProto, writesJSON)
	for index, want := range map[string]string{
		"\x00": `{"id":1}`, "\x02\x00": `{"id":1}`,
		"\x04\x02\x00": `{"c":1}`,  // as Java counts
		"\x04\x02\x02": `{"c":1}`,  // as Python does
		"\x01\x00":     `{"id":1}`, // without zigzag
	} {
		h.equal(p.run(frame+index+"\x08\x01"), want)
	}
	for _, index := range []string{"", "\x02\x04", "\x02\x01", "\x08\x01", "\xfe\xff\xff\xff\x0f", "\x04\x00\x00"} {
		p.refuses(frame+index, "message index")
	}
}

func TestWhatConnectHasNoPlaceForSurvives(t *testing.T) {
	h := newHarness(t)
	frame := h.proto(importsTime + `import "google/type/date.proto";
		message M { uint64 n = 1; google.protobuf.Timestamp at = 2; google.type.Date born = 3;
			E e = 4; enum E { A = 0; } }`)
	const largest, instant = "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "\x12\x04\x08\x01\x10\x07"
	const birthday, newSymbol = "\x1a\x04\x10\x02\x18\x1d", "\x20\x09"
	message := frame + largest + instant + birthday + newSymbol
	h.equal(h.with(readsProto, writesJSON).run(message),
		`{"n":18446744073709551615,"at":1000.000007,"born":{"year":0,"month":2,"day":29},"e":"UNKNOWN_ENUM_VALUE_E_9"}`)
	h.has(
		h.with(readsProto, step("InsertField", "static.field=via", "static.value=x")).run(message),
		message[len(frame):],
	)
	h.has(
		h.with(readsProto, "output.value.converter=JsonConverter").run(frame+instant),
		"NanoTimestamp",
		`"at":1000000007`,
	)
	h.has(h.with(readsProto, writesAvro, "output.topic=a").plain(frame+instant), `"at":1000000007`)
	toText := step("TimestampConverter", "field=at", "target.type=unix", "unix.precision=nanoseconds")
	h.has(h.with(readsProto, writesJSON, toText).run(frame+instant), `"at":1000000007`)

	before1970 := h.with(writesProto, "output.topic=b", h.file("t.proto", proto3+importsTime+
		"message T { google.protobuf.Timestamp at = 1; }")).run(`{"at":-0.25}`)
	h.equal(h.with(readsProto).print(before1970), `{"at":"1969-12-31T23:59:59.99975Z"}`)
	h.equal(h.with(readsProto, writesJSON).run(before1970), `{"at":-0.25}`)
}

func TestAUint64PastAvrosLongSaysWhatHoldsIt(t *testing.T) {
	h := newHarness(t)
	largest := h.proto("message M { uint64 n = 1; }") + "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	h.with(readsProto, writesAvro, "output.topic=a").refuses(largest, "Cast it to a string", "decimal in schema.file")

	asText := step("Cast", "spec=n:string")
	h.equal(h.with(readsProto, writesAvro, "output.topic=b", asText).plain(largest), `{"n":"18446744073709551615"}`)

	asDecimal := h.file("m.avsc", `{"type":"record","name":"M","fields":[
		{"name":"n","type":{"type":"bytes","logicalType":"decimal","precision":20}}]}`)
	h.equal(h.with(readsProto, writesAvro, "output.topic=c", asDecimal).plain(largest), `{"n":18446744073709551615}`)
}

func TestUnknownFieldsSurviveButPassNoMask(t *testing.T) {
	h := newHarness(t)
	frame, unknown := h.proto(user), sized(9, "secret")
	message := frame + "\x08\x07" + sized(4, sized(1, "L")+unknown) + unknown
	h.equal(h.with(readsProto).run(message), message)
	for i, keeps := range []string{
		step("InsertField", "static.field=via", "static.value=x"), step("ReplaceField", "renames=id:key"),
	} {
		out := h.with(readsProto, keeps, "output.topic=keeps"+strconv.Itoa(i)).run(message)
		if strings.Count(out, unknown) != 2 {
			t.Errorf("%s: got %q", keeps, out)
		}
	}
	for i, hides := range []string{
		step("MaskField", "fields=email"), step("MaskField", "fields=phone", "on.missing=ignore"),
		step("ReplaceField", "exclude=phone", "on.missing=ignore"), step("ReplaceField", "include=id"), writesJSON,
	} {
		out := h.with(readsProto, hides, "output.topic=hides"+strconv.Itoa(i)).run(message)
		if strings.Contains(out, "secret") {
			t.Errorf("%s: got %q", hides, out)
		}
	}
	// To other readers, a field with the wrong wire type is an unknown one.
	h.with(readsProto).refuses(frame+sized(1, "secret"), `field "id"`, "another type")
}

func TestEditsRenumberNothing(t *testing.T) {
	h := newHarness(t)
	message := h.proto(user) + kim
	h.equal(h.with(readsProto, step("MaskField", "fields=email")).run(message), message[:6]+"\x08\x07\x22\x03\x0a\x01L")

	out := h.with(readsProto, step("ReplaceField", "exclude=email,home.street", "renames=id:key")).run(message)
	h.equal(out[6:], "\x08\x07\x22\x03\x0a\x01L")
	h.has(h.schema(2), "package shop;", "reserved 2;\n  int32 key = 1;\n  .shop.Address home = 4;", "enum Tier")

	h.with(readsProto, step("InsertField", "static.field=via", "static.value=x")).run(message)
	h.has(h.schema(3), "int32 id = 1;", "string email = 2;")
	if n := numberOf(h.schema(3), "via"); len(n) < 6 {
		t.Errorf("a new field has the number %q, which its message could be given later", n)
	}

	flat := h.with(readsProto, step("Flatten", "delimiter=_"), "output.topic=flat")
	h.equal(flat.plain(message), `{"id":7,"email":"secret","tier":null,"home_city":"L","home_street":""}`)
	h.has(flat.plain(message[:6]), `"home_city":null`)

	// With or without a value, a masked enum is one type.
	masked := h.with(readsProto, step("MaskField", "fields=tier", "replacement=***"), "output.topic=masked")
	h.equal(masked.run(message)[:6], masked.run(message + "\x28\x01")[:6])
}

func TestFieldsWithoutNumbersGetLastingOnes(t *testing.T) {
	h := newHarness(t)
	message := h.register("in", sr.TypeAvro, `{"type":"record","name":"R","namespace":"x","fields":[
		{"name":"a","type":"int"},{"name":"b","type":["null","int"]},{"name":"c","type":"string"}]}`) + "\x02\x00\x02c"
	h.has(h.with(readsAvro, writesProto).plain(message), `"b":null`)
	other := h.with(readsAvro, writesProto, step("ReplaceField", "exclude=a"), "output.topic=other")
	other.run(message)
	dropped, _ := h.registry.GetSchema("other-value", 1)
	h.equal(numberOf(dropped.Schema.Schema, "c"), numberOf(h.schema(1), "c"))

	// A subject that Connect has written to keeps its numbers.
	h.register(
		"old-value",
		sr.TypeProtobuf,
		proto3+"package x; message R { int32 gone = 1; int32 a = 2; string c = 3; }",
	)
	h.equal(h.with(readsAvro, writesProto, "output.topic=old").run(message)[6:], "\x10\x01\x1a\x01c")
}

func TestTheRegistrysSchemaIsFilledByName(t *testing.T) {
	h := newHarness(t)
	message := h.proto(user) + "\x08\x07\x12\x01e"
	h.register("out-value", sr.TypeProtobuf, proto3+`package shop; message First {}
		message User { string email = 1; int64 id = 2; First home = 3; optional string tier = 4; }`)
	latest := h.with(
		readsProto,
		"value.converter.auto.register.schemas=false",
		"value.converter.use.latest.version=true",
	)
	h.equal(latest.run(message)[5:], "\x02\x02\x0a\x01e\x10\x07")
}

func TestJSONAndCSVIntoAMessage(t *testing.T) {
	h := newHarness(t)
	p := h.with(
		writesProto,
		h.file("m.proto", "\uFEFF// A note\r\n"+proto3+importsTime+`import "google/protobuf/struct.proto";
		import "confluent/type/decimal.proto";
		message M { int32 n = 1; optional int32 maybe = 2; float f = 3; repeated int32 list = 4;
			map<int32, bool> flags = 5;
			oneof one { string first_name = 6; bytes raw = 7; } google.protobuf.Timestamp at = 8;
			google.protobuf.Value any = 9; confluent.type.Decimal price = 10; }`),
	)
	h.equal(p.plain(`{"n":"7","maybe":"","f":0.1,"list":[1,300],"flags":{"-1":"TRUE"},"firstName":"Kim",
		"at":"2020-09-24 20:45:00.5+02:00","any":{"a":[null]},"price":"-40.20"}`),
		`{"first_name":"Kim","n":7,"maybe":null,"f":0.1,"list":[1,300],"flags":{"-1":true},`+
			`"at":"2020-09-24T18:45:00.5Z","any":{"a":[null]},"price":-40.20}`)
	for record, want := range map[string]string{
		`{"n":null}`: "read back as zero", `{"n":2147483648}`: "out of range for int32", `{"n":1.5}`: "rounded",
		`{"n":"secret"}`: "cannot be read as int32", `{"f":3.14159265358979}`: "rounded",
		`{"list":[null]}`:             `"list[0]"`,
		`{"first_name":"a","raw":""}`: "holds only one", `{"mabye":1}`: "which has maybe",
		`{"at":"secret"}`:           "Timestamp",
		`{"flags":{"secret":true}}`: `"flags[0].key"`, `[1]`: "is array", `{"raw":"secret!"}`: "base64",
	} {
		p.refuses(record, want)
	}
}

func TestASchemaFileImportsItsNeighbours(t *testing.T) {
	h, folder := newHarness(t), t.TempDir()
	h.must(os.Mkdir(filepath.Join(folder, "shop"), 0o755))
	for name, text := range map[string]string{
		"order.proto":      `import "shop/price.proto"; message Other {} message Order { shop.Price price = 3; }`,
		"shop/price.proto": `package shop; import "shop/unit.proto"; message Price { Unit unit = 2; }`,
		"shop/unit.proto":  `package shop; enum Unit { PLN = 0; EUR = 1; }`,
	} {
		h.must(os.WriteFile(filepath.Join(folder, name), []byte(proto3+text), 0o644))
	}
	file := "output.value.converter.schema.file=" + filepath.Join(folder, "order.proto")
	for _, vendor := range []wire.Vendor{wire.Confluent, wire.Glue} {
		p := h.with(writes(vendor, wire.Protobuf), file, "output.value.converter.schema.message=Order")
		out := p.run(`{"price":{"unit":"EUR"}}`)
		h.equal(out[len(out)-4:]+p.print(out), "\x1a\x02\x10\x01"+`{"price":{"unit":"EUR"}}`)
	}
	price, _ := h.registry.GetSchema("shop/price.proto", 1)
	h.equal(price.References[0].Subject, "shop/unit.proto")
	_, err := h.load(writesProto, file, "output.value.converter.schema.message=Oder")
	h.has(err.Error(), "Other, Order")
}

func TestConfluentsSettingsShapeTheValue(t *testing.T) {
	h := newHarness(t)
	message := h.proto(`import "google/protobuf/wrappers.proto"; package p;
		message M { E e = 1; oneof o { int32 a = 2; } google.protobuf.Int32Value w = 3;
			enum E { Z = 0; } }`) + "\x1a\x00"
	for setting, want := range map[string]string{
		"":                                `{"o_0":null,"e":"Z","w":{"value":0}}`,
		"int.for.enums=true":              `{"o_0":null,"e":0,"w":{"value":0}}`,
		"flatten.unions=true":             `{"e":"Z","a":null,"w":{"value":0}}`,
		"generate.index.for.unions=false": `{"o":null,"e":"Z","w":{"value":0}}`,
		"generate.struct.for.nulls=true":  `{"o_0":{"a":null},"e":"Z","w":{"value":0}}`,
		"wrapper.for.nullables=true":      `{"o_0":null,"e":"Z","w":0}`,
	} {
		if setting != "" {
			setting = "value.converter." + setting
		}
		h.equal(h.with(readsProto, writesJSON, setting).run(message), want)
		h.equal(h.with(readsProto, setting).run(message), message)
	}
	envelope := h.with(readsProto, "output.value.converter=JsonConverter").run(message)
	h.has(envelope, `"name":"io.confluent.connect.protobuf.Union.o"`, `"io.confluent.connect.protobuf.Enum.Z":"0"`)
	h.equal(h.with("value.converter=JsonConverter", writesProto, "output.topic=back").plain(envelope),
		`{"e":"Z","w":{"value":0}}`)

	key := h.with("value.converter=StringConverter", writesProto, "output.topic=key").run("hi")
	h.equal(key[5:]+h.with(readsProto, writesJSON).run(key), "\x02\x0e\x0a\x02hi"+`"hi"`)
}

func TestHostileMessagesAreBadRecords(t *testing.T) {
	h := newHarness(t)
	wide := "message Wide {"
	for i := range 300 {
		wide += " int32 " + strings.Repeat("f", i+1) + " = " + strconv.Itoa(i+1) + ";"
	}
	frame, p := h.proto("message M { M next = 1; repeated Wide all = 2; string s = 3; } "+wide+" }"), h.with(readsProto)
	deep := ""
	for range 200 {
		deep = sized(1, deep)
	}
	p.refuses(frame+deep, "nested more than 100")
	p.refuses(frame+strings.Repeat("\x12\x00", 20000), "too many values")
	p.refuses(frame+"\x1a\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "ends early")
	p.refuses(frame+"\x1a\x01\xff", "not UTF-8")
	p.refuses(frame+strings.Repeat("\x4b", 100000), "malformed")
}
