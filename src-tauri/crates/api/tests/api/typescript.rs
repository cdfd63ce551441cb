//! The UI's types and client, which `make generate` writes to `ui/src/generated`.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};
use watchdesk_api::Describe;
use watchdesk_console::view::{Backup, Failure, ImportReport};

const HEADER: &str = "// Generated from the table of commands by `make generate`.\n";

#[derive(Default)]
pub struct Files {
    declarations: BTreeMap<String, String>,
    methods: String,
}

fn config() -> Config {
    Config::new().with_large_int("number")
}

impl TypeVisitor for Files {
    /// Declares the type, and all that it names.
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_some() && !self.declarations.contains_key(&T::ident(&config())) {
            let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config()));
            let lines = declaration.lines().map(|line| format!("{}\n", line.trim_end()));
            self.declarations.insert(T::ident(&config()), lines.collect());
            T::visit_dependencies(self);
        }
    }
}

impl Files {
    pub fn generate() -> Self {
        let mut files = Self::default();
        // What a failure, an event or one of the host's own commands carries.
        files.visit::<(Failure, ImportReport, Backup)>();
        watchdesk_api::describe(&mut files);
        files
    }

    pub fn types(&self) -> String {
        self.declarations.values().fold(HEADER.to_owned(), |all, one| all + one)
    }

    pub fn client(&self) -> String {
        let is_used = |name: &&String| self.methods.split(|c: char| !c.is_alphanumeric()).any(|word| word == *name);
        let imports: String = self.declarations.keys().filter(is_used).map(|name| format!("  {name},\n")).collect();
        format!(
            "{HEADER}import type {{\n{imports}}} from \"./types\";\n\n\
             export const commands = (rpc: <Answer>(command: string, args: object) => Promise<Answer>) => ({{\n{}}});\n",
            self.methods
        )
    }
}

impl Describe for Files {
    fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&config())
    }

    fn command(&mut self, name: &str, args: &[(&str, String)], answer: &str) {
        let mut words = name.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        let method = words.fold(first, |method, word| method + &word[..1].to_uppercase() + &word[1..]);
        let typed = args.iter().map(|(name, kind)| format!("{name}: {kind}")).collect::<Vec<_>>().join(", ");
        let passed = args.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let answer = if answer == "null" { "void" } else { answer };
        self.methods += &format!("  {method}: ({typed}) => rpc<{answer}>(\"{name}\", {{ {passed} }}),\n");
    }
}
