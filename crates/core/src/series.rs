//! What a machine type's name tells of it.

use crate::names::MachineType;

/// A type's name without its size: of `m6id.xlarge`, `n2d-standard-4` or `Standard_NC4as_T4_v3`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series<'a> {
    /// What it is for: `m`, `n`, `nc`.
    pub line: &'a str,
    /// 6, 2, 3.
    pub generation: u32,
    /// Its processor and extras: `id`, `d`, `as`.
    pub letters: Letters,
    /// A word that marks a variant: none, `standard`, `t4`.
    pub variant: &'a str,
}

/// A set of lower-case letters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Letters(u32);

impl<'a> Series<'a> {
    /// The series that a type belongs to.
    pub fn of(machine_type: &'a MachineType) -> Self {
        Self::parse(machine_type.folded())
    }

    /// `name` is in lower case.
    pub(crate) fn parse(name: &'a str) -> Self {
        match name.split_once('_') {
            Some((_tier, rest)) => Self::versioned(rest),
            None => Self::numbered(name.split('.').next().unwrap_or(name)),
        }
    }

    pub(crate) fn is_among(self, names: &[&str]) -> bool {
        names.iter().any(|name| Series::parse(name) == self)
    }

    /// The digits after the line are the generation.
    fn numbered(name: &'a str) -> Self {
        let mut words = name.split('-');
        let (line, rest) = split_line(words.next().unwrap_or(name));
        let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next();
        Self {
            line,
            generation: digits.and_then(|digits| digits.parse().ok()).unwrap_or(0),
            letters: Letters::of(rest),
            variant: words.next().unwrap_or_default(),
        }
    }

    /// The digits after the line are the size, and a version may follow.
    fn versioned(name: &'a str) -> Self {
        let mut words = name.split('_');
        let (line, rest) = split_line(words.next().unwrap_or(name));
        let mut series = Self { line, generation: 1, letters: Letters::of(rest), variant: "" };
        // Old names have the letter for premium disks before the size: DS2 is a D2s.
        if let Some(line) = line.strip_suffix('s') {
            (series.line, series.letters.0) = (line, series.letters.0 | Letters::of("s").0);
        }
        for word in words {
            // A single digit, since `v620` is a GPU.
            match word.as_bytes() {
                [b'v', digit @ b'1'..=b'9'] => series.generation = (digit - b'0').into(),
                _ => series.variant = word,
            }
        }
        series
    }
}

fn split_line(word: &str) -> (&str, &str) {
    word.split_at(word.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(word.len()))
}

impl Letters {
    pub(crate) fn of(text: &str) -> Self {
        let letters = text.bytes().filter(u8::is_ascii_lowercase);
        Self(letters.fold(0, |set, letter| set | 1 << (letter - b'a')))
    }

    /// Whether any of these letters is in the set.
    pub fn has_any(self, letters: &str) -> bool {
        self.0 & Self::of(letters).0 != 0
    }

    /// How many are in only one of the two.
    pub(crate) fn differences(self, other: Self) -> u32 {
        (self.0 ^ other.0).count_ones()
    }

    /// How many of `among` it has that `other` lacks.
    pub(crate) fn added_to(self, other: Self, among: Self) -> u32 {
        (self.0 & !other.0 & among.0).count_ones()
    }
}
