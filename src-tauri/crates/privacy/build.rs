//! Compiles `words/` into a hash table that the program reads in place, so that no process pays for loading it.

#[path = "src/detect/people/key.rs"]
mod key;
#[path = "src/detect/people/tags.rs"]
mod tags;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use key::{Key, SLOT_BYTES};
use tags::Tags;

type Lexicon = BTreeMap<Key, Tags>;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=words");
    let lexicon = read()?;
    let mut sets = vec![0];
    let mut numbers = BTreeMap::new();
    let mut slots = vec![[0; SLOT_BYTES]; lexicon.len() * 2];
    for (key, tags) in lexicon {
        let number = *numbers.entry(tags).or_insert_with(|| {
            sets.push(tags.bits());
            sets.len() - 1
        });
        let mut at = key.slot(slots.len());
        while slots[at][4..] != [0, 0] {
            at = (at + 1) % slots.len();
        }
        slots[at][..4].copy_from_slice(&key.fingerprint());
        slots[at][4..].copy_from_slice(&u16::try_from(number)?.to_le_bytes());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("slots.bin"), slots.as_flattened())?;
    fs::write(out.join("tag_sets.rs"), format!("&{sets:?}"))?;
    Ok(())
}

fn read() -> Result<Lexicon, Box<dyn Error>> {
    let mut lexicon = Lexicon::new();
    for file in fs::read_dir("words/generated")? {
        let path = file?.path();
        let tag = tag(&path.file_stem().unwrap_or_default().to_string_lossy())?;
        fs::read_to_string(path)?.lines().for_each(|entry| add(&mut lexicon, entry, tag));
    }
    for path in ["words/name-cues.txt", "words/address-cues.txt"] {
        let mut heading = Tags::empty();
        for line in fs::read_to_string(path)?.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.strip_prefix('[') {
                Some(name) => heading = tag(name.trim_end_matches(']'))?,
                None => line.split(", ").for_each(|entry| add(&mut lexicon, entry, heading)),
            }
        }
    }
    Ok(lexicon)
}

fn tag(name: &str) -> Result<Tags, String> {
    Tags::from_name(&name.to_uppercase().replace('-', "_")).ok_or_else(|| format!("no tag is called `{name}`"))
}

fn add(lexicon: &mut Lexicon, entry: &str, tag: Tags) {
    let mut words = entry.rsplit(' ').map(Key::of);
    let Some(last) = words.next() else { return };
    let whole = words.fold(last, |rest, word| word.before(rest));
    *lexicon.entry(whole).or_default() |= tag;
    if whole != last {
        let ends_cue = if tag.intersects(Tags::CUE) { Tags::ENDS_CUE } else { Tags::empty() };
        *lexicon.entry(last).or_default() |= Tags::ENDS_PHRASE | ends_cue;
    }
}
