//! What the word lists say of a word. The build script uses this file too.

bitflags::bitflags! {
    /// Each is a file in `words/generated`, or a heading of a cue file in `words`, where it is explained.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Tags: u64 {
        /// A rare given name.
        const GIVEN = 1 << 0;
        const COMMON_GIVEN = 1 << 1;
        /// A rare family name.
        const FAMILY = 1 << 2;
        const COMMON_FAMILY = 1 << 3;
        /// An ordinary English word.
        const ENGLISH = 1 << 4;
        const GERMAN_NOUN = 1 << 5;
        /// An ordinary word of another European language.
        const FOREIGN = 1 << 6;
        /// One of a language's most used words.
        const FREQUENT = 1 << 7;
        /// Best known as a country, a region or a city.
        const PLACE = 1 << 8;
        const TOWN = 1 << 9;
        /// It takes a capital, and is no person or place.
        const THING = 1 << 10;
        /// The last word of some listed phrase.
        const ENDS_PHRASE = 1 << 11;
        const ENGLISH_FUNCTION = 1 << 12;
        const GERMAN_FUNCTION = 1 << 13;
        const FOREIGN_FUNCTION = 1 << 14;
        const ARTICLE = 1 << 15;
        const LOCATIVE = 1 << 16;
        const PARTICLE = 1 << 17;
        const TITLE = 1 << 18;
        const INTRODUCTION = 1 << 19;
        const GREETING = 1 << 20;
        const LABEL = 1 << 21;
        const BEFORE_NAME = 1 << 22;
        const AFTER_NAME = 1 << 23;
        const NEVER_NAME = 1 << 24;
        const CALENDAR = 1 << 25;
        const ORGANISATION = 1 << 26;
        const NAMED_AFTER = 1 << 27;
        const BEFORE_PLACE = 1 << 28;
        const BEFORE_AGENT = 1 << 29;
        const AGENT = 1 << 30;
        const THING_LABEL = 1 << 31;
        const MODEL = 1 << 32;
        const PRODUCT = 1 << 33;
        const STREET = 1 << 34;
        const LIKELY_STREET = 1 << 35;
        const POSSIBLE_STREET = 1 << 36;
        const STREET_FIRST = 1 << 37;
        const LIKELY_STREET_FIRST = 1 << 38;
        const STREET_LEAD = 1 << 39;
        const LINK = 1 << 40;
        const DIRECTION = 1 << 41;
        const UNIT = 1 << 42;
        const SIDE = 1 << 43;
        const NUMBER_SIGN = 1 << 44;
        const POST_BOX = 1 << 45;
        const MILITARY_POST = 1 << 46;
        const BEFORE_ADDRESS = 1 << 47;
        const BEFORE_POSTCODE = 1 << 48;
        const MEASURE = 1 << 49;
        /// The last word of a phrase that announces a name.
        const ENDS_CUE = 1 << 50;
        const FAMILY_ENDING = 1 << 51;
        const STREET_ENDING = 1 << 52;
        const LIKELY_STREET_ENDING = 1 << 53;
        const UNLISTED_LANGUAGE = 1 << 54;
        const SELF_INTRODUCTION = 1 << 55;

        const ANY_GIVEN = Self::GIVEN.bits() | Self::COMMON_GIVEN.bits();
        const ANY_FAMILY = Self::FAMILY.bits() | Self::COMMON_FAMILY.bits();
        const NAME = Self::ANY_GIVEN.bits() | Self::ANY_FAMILY.bits();
        const COMMON_NAME = Self::COMMON_GIVEN.bits() | Self::COMMON_FAMILY.bits();
        const FUNCTION = Self::ENGLISH_FUNCTION.bits() | Self::GERMAN_FUNCTION.bits() | Self::FOREIGN_FUNCTION.bits();
        const ORDINARY = Self::ENGLISH.bits() | Self::GERMAN_NOUN.bits() | Self::FOREIGN.bits() | Self::FUNCTION.bits();
        const BRAND = Self::THING.bits() | Self::PRODUCT.bits() | Self::MODEL.bits();
        const ANY_PLACE = Self::PLACE.bits() | Self::TOWN.bits();
        const CUE = Self::TITLE.bits() | Self::INTRODUCTION.bits() | Self::GREETING.bits() | Self::LABEL.bits()
            | Self::BEFORE_NAME.bits();
    }
}
