//! `-Xlog` and its older spellings.

use super::Parser;

impl Parser {
    /// `option` is how the user has spelt it.
    pub(super) fn add_log(&mut self, selection: &str, option: &str) -> Result<(), String> {
        self.logs.add(selection).map_err(|fault| {
            format!("[error][logging] {fault}\nInvalid -Xlog option '{option}', see error log for details.")
        })
    }

    pub(super) fn read_verbose(&mut self, subject: &str, option: &str) {
        match subject {
            "" | "class" => self.logs.add_to_stdout("class+load,class+unload"),
            "gc" => self.logs.add_to_stdout("gc"),
            "module" => self.logs.add_to_stdout("module+load"),
            "jni" => self.logs.add_to_stdout("jni+resolve=debug"),
            _ => self.note_unrecognized(option),
        }
    }

    /// `-Xloggc`, `PrintGC` and `PrintGCDetails` make one log together, in whichever order they come.
    pub(super) fn finish_logs(&mut self) -> Result<(), String> {
        let (is_brief, is_detailed) = (self.flags.logs.print_gc, self.flags.logs.print_gc_details);
        if let Some(file) = &self.gc_log_file {
            self.logs.warn_of_old_option("-Xloggc", &format!("-Xlog:gc:{file}"));
        }
        if is_brief {
            self.logs.warn_of_old_option("-XX:+PrintGC", "-Xlog:gc");
        }
        if is_detailed {
            self.logs.warn_of_old_option("-XX:+PrintGCDetails", "-Xlog:gc*");
        }
        let selection = if is_detailed { "gc*" } else { "gc" };
        if let Some(file) = self.gc_log_file.take() {
            self.add_log(&format!("{selection}:\"{file}\""), &format!("-Xloggc:{file}"))?;
        } else if is_brief || is_detailed {
            self.logs.add_to_stdout(selection);
        }
        Ok(())
    }
}
