//! The descriptor API. Expected values are read off the sources in `tests/fixtures/schema`.

use tfreflect::schema::{Declaration, SymbolKind, Syntax};
use tfreflect::{ErrorKind, Kind, Schema};

fn kitchen() -> Schema {
    let mut compiler = protox::Compiler::new([crate::support::fixture("schema/kitchen")]).unwrap();
    compiler.include_imports(true).include_source_info(true).open_files(["kitchen/sink.proto"]).unwrap();
    Schema::from_descriptor_set(compiler.encode_file_descriptor_set()).unwrap()
}

fn names(declarations: impl Iterator<Item = Declaration>) -> Vec<String> {
    declarations.map(|declaration| declaration.name().to_owned()).collect()
}

#[test]
fn comments_come_with_their_places() {
    let schema = kitchen();
    let sink = schema.message("Sink").unwrap();
    assert_eq!(sink.comments().leading(), " Leading.\n");
    let id = sink.field("id").unwrap();
    assert_eq!((id.comments().leading(), id.comments().trailing()), ("", " Trailing.\n"));
    let location = id.declaration().location().unwrap();
    assert_eq!((location.path(), location.start(), location.end()), (&[4, 0, 2, 0][..], (19, 3), (19, 40)));
    assert_eq!(sink.declaration().location().unwrap().start(), (13, 1));
    assert!(sink.file().locations().any(|other| other == location));
    assert_eq!(sink.file().comments().detached(), [" Everything that proto2 can say.\n"]);
    assert!(sink.field("valves").unwrap().comments().is_empty());
    assert_eq!(schema.symbol("Sink.id").unwrap().declaration(), id.declaration());

    let built_in = crate::support::ty("NodeDef");
    assert!(built_in.comments().is_empty() && built_in.declaration().location().is_none());
}

#[test]
fn a_file_lists_its_top_level_and_its_imports() {
    let schema = kitchen();
    let files = names(schema.files().map(|file| file.declaration()));
    assert_eq!(files, ["google/protobuf/descriptor.proto", "kitchen/options.proto", "kitchen/sink.proto"]);
    let file = schema.file("sink.proto").unwrap();
    assert_eq!((file.package(), file.syntax()), ("kitchen", Syntax::Proto2));
    assert_eq!(names(file.messages().map(|ty| ty.declaration())), ["Sink", "string"]);
    assert_eq!(names(file.enums().map(|ty| ty.declaration())), ["Valve", "Tap"]);
    assert_eq!(names(file.extensions().map(|field| field.declaration())), ["betweens"]);
    let [import] = &file.imports()[..] else { panic!() };
    assert_eq!((import.name(), import.is_public(), import.is_weak()), ("kitchen/options.proto", true, false));
    assert!(!import.file().unwrap().imports()[0].is_public());
    assert_eq!(file.descriptor().name(), file.name());
    assert_eq!(schema.file("absent.proto").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_message_lists_what_is_nested_and_reserved() {
    let schema = kitchen();
    let sink = schema.message("Sink").unwrap();
    let nested = names(sink.nested_messages().map(|ty| ty.declaration()));
    assert_eq!(nested, ["ByFlagEntry", "Between", "Drop", "Pick", "Extra", "After", "ValvesEntry"]);
    assert_eq!(names(schema.message("Rule").unwrap().nested_enums().map(|ty| ty.declaration())), ["Level"]);
    assert_eq!(Vec::from_iter(sink.reserved_names()), ["gone"]);
    assert_eq!(Vec::from_iter(sink.reserved_ranges()), [20..=20, 30..=39]);
    assert_eq!(Vec::from_iter(sink.extension_ranges().map(|range| range.numbers())), [100..=199, 1000..=536_870_911]);
    assert_eq!(Vec::from_iter(sink.extensions().map(|field| field.name())), ["kitchen.Sink.extra", "kitchen.betweens"]);
    assert_eq!(Vec::from_iter(sink.nested_extensions().map(|field| field.number())), [100]);
    let choice = sink.oneof("choice").unwrap();
    assert_eq!((choice.declaration().kind(), choice.containing_type()), (SymbolKind::Oneof, sink.clone()));
    assert_eq!(choice.declaration().as_oneof().unwrap().name(), choice.descriptor().name());

    let graph = crate::support::ty("GraphDef");
    assert_eq!(Vec::from_iter(graph.declared_fields().map(|field| field.number())), [1, 4, 3, 2, 5]);
}

#[test]
fn a_field_says_how_it_is_declared() {
    let schema = kitchen();
    let sink = schema.message("Sink").unwrap();
    let with = |is: &dyn Fn(tfreflect::Field) -> bool| {
        Vec::from_iter(sink.declared_fields().filter(|&field| is(field)).map(|field| field.name()))
    };
    assert_eq!(with(&|field| field.is_deprecated()), ["drop"]);
    assert_eq!(with(&|field| field.has_declared_default()), ["id", "far"]);
    assert_eq!(with(&|field| field.has_custom_json_name()), ["packed"]);
    assert_eq!(with(&|field| field.has_optional_keyword()), ["named_like_a_scalar"]);
    assert_eq!(with(&|field| field.map_key().is_some()), ["by_flag", "valves"]);
    let valves = sink.field("valves").unwrap();
    assert_eq!(valves.map_key().unwrap().kind(), Kind::Sint64);
    assert_eq!(valves.map_value().unwrap().type_name(), "kitchen.Valve");
    assert_eq!(valves.descriptor().unwrap().full_name(), "kitchen.Sink.valves");

    // It extends a type of another file.
    let tags = schema.extension("tags").unwrap();
    assert_eq!(tags.containing_type().name(), "FieldOptions");
    assert_eq!(tags.declaration().parent().unwrap().full_name(), "kitchen/options.proto");
    assert!(tags.descriptor().is_none() && tags.extension_descriptor().unwrap().is_list());
}

#[test]
fn an_enum_tells_aliases_apart_and_outlives_its_schema() {
    let tap = kitchen().enum_type("Tap").unwrap().clone();
    let constants =
        Vec::from_iter(tap.constants().map(|constant| format!("{}={}", constant.name(), constant.number())));
    assert_eq!(constants, ["HOT=1", "COLD=-2", "WARM=1"]);
    assert_eq!(tap.value(1).constant().unwrap().declaration().full_name(), "kitchen.Tap.HOT");
    assert!(tap.value(7).constant().is_none());
    assert_eq!(tap.reserved_ranges(), [-9..=-5, 100..=i32::MAX]);
    assert_eq!(tap.reserved_names(), ["TEPID"]);
    assert_eq!(tap.constants().last().unwrap().descriptor().name(), "WARM");
    assert_eq!(tap.file().messages().next().unwrap().name(), "Sink");
}

#[test]
fn a_method_has_its_types_and_streams() {
    let method = kitchen().service("Plumber").unwrap().method("Sink").unwrap();
    assert_eq!((method.input().name(), method.output().name()), ("Sink", "After"));
    assert!(method.is_client_streaming() && method.is_server_streaming());
    assert_eq!(method.service().full_name(), "kitchen.Plumber");
    assert_eq!(method.service().method("Sinc").unwrap_err().hint(), Some("did you mean `Sink`?"));
}

#[test]
fn every_built_in_declaration_is_as_prost_reflect_has_it() {
    let schema = Schema::tensorflow();
    for ty in schema.messages() {
        let theirs = ty.descriptor();
        let declared = &theirs.descriptor_proto().field;
        assert_eq!(ty.declared_fields().count(), declared.len());
        for (field, proto) in ty.declared_fields().zip(declared) {
            let is_deprecated = proto.options.as_ref().is_some_and(|options| options.deprecated());
            assert_eq!((field.name(), field.is_deprecated()), (proto.name(), is_deprecated));
        }
        let parent = ty.declaration().parent().unwrap().as_message();
        assert_eq!(parent.map(|parent| parent.descriptor()), theirs.parent_message());
    }
    assert_eq!(schema.services().count(), schema.pool().services().len());
    for method in schema.services().flat_map(|service| service.methods()) {
        let theirs = method.descriptor();
        assert_eq!((method.full_name(), method.output().descriptor()), (theirs.full_name(), theirs.output()));
        assert_eq!(method.is_client_streaming(), theirs.is_client_streaming());
        assert_eq!(method.is_server_streaming(), theirs.is_server_streaming());
    }
}

#[test]
fn defaults_are_values() {
    let schema = kitchen();
    let default = |ty: &str, name: &str| {
        let ty = schema.message(ty).unwrap();
        ty.field(name).unwrap().default_value().map(|value| value.to_string())
    };
    for (ty, name, expected) in [
        ("Sink", "id", "-7"),
        ("Sink", "far", "-inf"),
        ("Drop", "raw", r#""\000\\\"\377x""#),
        ("Extra", "tap", "COLD"),
        ("After", "outer", "HOT"),
        ("Rule", "text", "\"\""),
    ] {
        assert_eq!(default(ty, name).as_deref(), Some(expected));
    }
    assert_eq!([default("Sink", "packed"), default("Sink", "valves"), default("Sink", "pick")], [None, None, None]);
}

#[test]
fn every_kind_of_declaration_has_its_custom_options() {
    let schema = kitchen();
    let sink = schema.message("Sink").unwrap();
    let tap = schema.enum_type("Tap").unwrap();
    let plumber = schema.service("Plumber").unwrap();
    for (options, path, expected) in [
        (sink.file().options(), "(kitchen.options.owner)", "\"a \\\"cook\\\"\\n\""),
        (sink.options(), "(kitchen.options.rule).level", "HIGH"),
        (sink.field("packed").unwrap().options(), "(kitchen.options.tags)[1]", "\"b\""),
        (sink.oneof("choice").unwrap().options(), "(kitchen.options.exclusive)", "true"),
        (sink.extension_ranges().next().unwrap().options(), "(kitchen.options.keeper)", "\"me\""),
        (tap.options(), "(kitchen.options.mask)", "18446744073709551615"),
        (tap.constants().next().unwrap().options(), "(kitchen.options.level)", "HIGH"),
        (plumber.options(), "(kitchen.options.port)", "-1"),
        (plumber.method("Sink").unwrap().options(), "idempotency_level", "IDEMPOTENT"),
    ] {
        assert_eq!(options.unwrap().view().get::<tfreflect::Value>(path).unwrap().to_string(), expected, "{path}");
    }
}
