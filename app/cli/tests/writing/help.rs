use crate::{output_of, tool};

#[test]
fn each_command_has_examples_a_part_of_the_manual_and_completions() {
    let [overview, manual, completions] =
        [&["--help"][..], &["man"], &["completions", "fish"]].map(|a| output_of(&mut tool(a)));
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|&command| command != "help").collect();
    assert!(commands.len() >= 10, "{overview}");
    for command in commands {
        let help = output_of(&mut tool(&[command, "--help"]));
        assert!(help.contains(&format!("  raceway-cli {command} ")), "{command} has no example");
        let section = manual.split(&format!(".SH {}\n", command.to_uppercase())).nth(1).unwrap();
        let section = section.split(".SH ").next().unwrap().replace("\\-", "-");
        for option in help.split_whitespace().filter_map(|word| word.strip_prefix("--")) {
            let option = option.trim_end_matches(|c: char| !c.is_alphanumeric());
            assert!(section.contains(&format!("--{option}")), "{command} --{option}");
            assert!(completions.contains(&format!("-l {option} ")), "{command} --{option}");
        }
    }
}
