//! Which names the user docs show. Only a name that is set as code counts.

use std::collections::HashSet;
use std::path::Path;

const NOT_FOR_USERS: [&str; 3] = ["architecture.md", "benchmarks.md", "contributing.md"];

/// The names by which the manual would show something.
pub enum Sign {
    /// For names that say what they belong to, such as a flag's.
    Anywhere(Vec<String>),
    /// For keys, which are common words. They count only beside their command or route.
    InOneSection(Vec<String>),
}

pub struct Manual {
    /// The names under each heading.
    sections: Vec<HashSet<String>>,
}

impl Manual {
    pub fn read(repository: &Path) -> Manual {
        let mut pages = vec![super::read(&repository.join("README.md"))];
        for entry in std::fs::read_dir(repository.join("docs")).unwrap() {
            let path = entry.unwrap().path();
            let is_page = path.extension().is_some_and(|ending| ending == "md");
            if is_page && !NOT_FOR_USERS.iter().any(|name| path.ends_with(name)) {
                pages.push(super::read(&path));
            }
        }
        Manual::of(&pages.join("\n##"))
    }

    fn of(markdown: &str) -> Manual {
        let names_in_code = |section: &str| {
            // A fence has an odd number of backticks, so it too opens and closes code.
            let code = section.split('`').skip(1).step_by(2);
            code.flat_map(names_in).collect()
        };
        Manual { sections: markdown.split("\n##").map(names_in_code).collect() }
    }

    pub fn shows(&self, sign: &Sign) -> bool {
        match sign {
            Sign::Anywhere(names) => {
                names.iter().all(|name| self.sections.iter().any(|section| section.contains(name)))
            }
            Sign::InOneSection(names) => {
                self.sections.iter().any(|section| names.iter().all(|name| section.contains(name)))
            }
        }
    }
}

/// Such as `import-tasks`, `--suite` and `task_id`.
pub fn names_in(text: &str) -> Vec<String> {
    let names = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

#[test]
fn a_name_counts_only_as_code_and_a_key_only_beside_its_command() {
    let manual = Manual::of(
        "Run `gate` and read `decision`, not policy.\n## More\n```sh\nreport --run x\n```\nNot --base.",
    );
    assert!(manual.shows(&Sign::Anywhere(names_in("gate --run"))));
    assert!(!manual.shows(&Sign::Anywhere(names_in("gate --base"))));
    assert!(manual.shows(&Sign::InOneSection(names_in("gate .decision"))));
    assert!(!manual.shows(&Sign::InOneSection(names_in("gate .policy"))));
    assert!(!manual.shows(&Sign::InOneSection(names_in("report .decision"))));
}
