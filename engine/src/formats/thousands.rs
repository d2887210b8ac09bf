//! Numbers whose marks could be read in two ways.

/// Whether a number is like `1.200` or `12,500`, in which the mark may set off thousands.
pub(super) fn may_be_grouped(number: &str) -> bool {
    number.trim_start_matches(['-', '+', '\u{2212}']).split_once(['.', ',']).is_some_and(
        |(high, low)| {
            let are_digits = high.bytes().chain(low.bytes()).all(|byte| byte.is_ascii_digit());
            are_digits && (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
        },
    )
}
