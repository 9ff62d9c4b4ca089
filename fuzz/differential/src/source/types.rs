//! The types that expressions have.

pub struct Type {
    pub name: &'static str,
    /// The field of `Node` with this type. `Trial` has a static one, with `s` before the name.
    pub field: &'static str,
    /// The first is the simplest.
    pub literals: &'static [&'static str],
    input: &'static str,
}

const fn row(name: &'static str, field: &'static str, input: &'static str, literals: &'static [&'static str]) -> Type {
    Type { name, field, literals, input }
}

#[rustfmt::skip]
pub static PRIMITIVES: [Type; 8] = [
    row("boolean", "z", "in.anInt() % 2 == 0", &["(by > 0)", "rare"]),
    row("byte", "b", "(byte) in.anInt()", &["((byte) 1)", "((byte) -1)", "Byte.MIN_VALUE", "Byte.MAX_VALUE"]),
    row("short", "s", "(short) in.anInt()", &["((short) 1)", "((short) -1)", "Short.MIN_VALUE", "Short.MAX_VALUE"]),
    row("char", "c", "(char) in.anInt()", &["'a'", "Character.MIN_VALUE", "Character.MAX_VALUE", "((char) 0x8000)"]),
    row("int", "i", "in.anInt()", &[
        "1", "0", "(-1)", "2", "3", "7", "8", "31", "32", "33", "255", "(-128)", "65535", "1000003", "0x40000000",
        "Integer.MAX_VALUE", "Integer.MIN_VALUE",
    ]),
    row("long", "l", "in.aLong()", &[
        "1L", "0L", "(-1L)", "10L", "64L", "0x80000000L", "0xFFFFFFFFL", "0x100000000L", "0x123456789ABCDEFL",
        "Long.MAX_VALUE", "Long.MIN_VALUE",
    ]),
    row("float", "f", "(float) in.aDouble()", &[
        "1f", "0f", "(-0f)", "(-1f)", "0.1f", "2f", "3e9f", "Float.NaN", "Float.MIN_VALUE", "Float.POSITIVE_INFINITY",
    ]),
    row("double", "d", "in.aDouble()", &[
        "1.0", "0.0", "(-0.0)", "(-1.0)", "0.1", "2.0", "3.0", "1e19", "Double.NaN", "Double.NEGATIVE_INFINITY",
    ]),
];

static REFERENCES: [Type; 5] = [
    row("Node", "next", "in.node()", &["new Node(1)", "escaped"]),
    row("Object", "any", "in.object()", &["((Object) new Node(2))", "((Object) escaped)"]),
    row("Shape", "", "in.shape()", &["Shape.Plain.make(1)"]),
    row("String", "", "in.text()", &["\"abcdefgh\"", "\"the quick brown fox\"", "\"\\u0100bcdefgh\""]),
    row("Node[]", "", "in.nodes()", &[]),
];

pub fn find(name: &str) -> Option<&'static Type> {
    PRIMITIVES.iter().chain(&REFERENCES).find(|ty| ty.name == name)
}

pub fn named(name: &str) -> &'static Type {
    find(name).unwrap_or_else(|| panic!("a template names the unknown type {name}"))
}

/// The expression that takes an argument of this type from `Inputs`.
pub fn input(name: &str) -> String {
    let array = || {
        let slot = PRIMITIVES.iter().position(|ty| name.strip_suffix("[]") == Some(ty.name))?;
        Some(format!("({name}) in.array({slot}, {}.class)", PRIMITIVES[slot].name))
    };
    array().unwrap_or_else(|| named(name).input.into())
}
