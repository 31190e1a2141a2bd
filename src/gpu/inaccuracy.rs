//! Rewrites a shader as the least accurate driver that WGSL allows would run it, for tests on drivers that are better.
//!
//! The bounds are those of the WGSL specification's "Floating Point Accuracy". Division, which may be off by 2.5 units
//! in the last place (ULP), is left as it is.

/// The most that one ULP is of an f32.
const ULP: &str = "0x1p-23f";

/// Adds `share`, from -1 to 1, of its allowed error to each call of an inexact built-in function.
pub(super) fn with_errors(wgsl: String, share: f32) -> String {
    if share == 0.0 {
        return wgsl;
    }
    let code = wgsl.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    rewrite(&Vec::from_iter(code).join("\n"), share)
}

fn rewrite(mut code: &str, share: f32) -> String {
    let mut rewritten = String::new();
    while let Some((before, after)) = code.split_once('(') {
        let (start, name) = before.split_at(before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len());
        let (arguments, rest) = split_outside_brackets(after, ')');
        let arguments = rewrite(arguments, share);
        let call = format!("{name}({arguments})");
        rewritten += start;
        match allowed_error(name, &arguments, &call) {
            Some(error) => rewritten += &format!("({call} + {share:?} * ({error}))"),
            None => rewritten += &call,
        }
        code = rest;
    }
    rewritten + code
}

/// A WGSL expression for the largest error of `call`, which is the function `name` of the arguments `x`.
fn allowed_error(name: &str, x: &str, call: &str) -> Option<String> {
    let ulps = |count: &str| format!("abs({call}) * {ULP} * ({count})");
    Some(match name {
        "exp" => ulps(&format!("3.0 + 2.0 * abs({x})")),
        // The error is absolute for x from 0.5 to 2, where the logarithm is at most ln 2 in size.
        "log" => {
            let is_near_one = format!("step(abs({call}), 0.0 * {call} + 0.6932)");
            format!("max({}, 0x1p-21f * {is_near_one})", ulps("3.0"))
        }
        "inverseSqrt" => ulps("2.0"),
        // It may be 1 / inverseSqrt(x).
        "sqrt" => ulps("4.5"),
        // It may be exp2(y * log2(x)), whose logarithm is off by up to 4 ULP of 1, or 3 ULP of itself.
        "pow" => {
            let (base, exponent) = split_outside_brackets(x, ',');
            ulps(&format!("3.0 + abs({exponent}) * (4.0 + 6.0 * abs(log2({base})))"))
        }
        _ => return None,
    })
}

/// Splits `code` at the first `separator` that no brackets of its own enclose.
fn split_outside_brackets(code: &str, separator: char) -> (&str, &str) {
    let mut depth = 0;
    let is_separator = |c: char| {
        let found = depth == 0 && c == separator;
        depth += i32::from(c == '(') - i32::from(c == ')');
        found
    };
    code.split_once(is_separator).unwrap_or((code, ""))
}
