//! What `--help` and `--help-extra` print.

use lanner_flags::Flags;

const USAGE: &str = "\
Usage: lanner [options] <mainclass> [args...]
   or  lanner [options] -jar <jarfile> [args...]
   or  lanner [options] -m <module>[/<mainclass>] [args...]
   or  lanner [options] <sourcefile> [args...]
   or  lanner --make-java-home <folder>    (a folder for JAVA_HOME, whose bin/java is Lanner)

    -cp, -classpath, --class-path <path>   folders, jars and folder/*, separated by ':'
    -p, --module-path <path>               with --add-modules, --add-reads, --add-exports, --add-opens
    --patch-module <module>=<path>         replace or add classes of a module
    -Xbootclasspath/a:<path>               more folders and jars for the boot loader
    -javaagent:<jar>[=<options>]           run an agent of java.lang.instrument before main
    --enable-preview                       allow classes that use preview features
    -D<name>=<value>                       set a system property
    -ea, -da, -esa, -dsa                   enable or disable assertions
    -Xms<size>, -Xmx<size>, -Xss<size>     initial heap, largest heap, thread stack
    -Xmn<size>                             a fixed size for eden
    -Xint, -Xmixed, -Xcomp                 only interpret, compile what is hot, or compile all
    -Xbatch                                wait for each compile
    -Xlog[:<what>], -Xlog:help             log collections, classes, compiles and more
    -version, -showversion                 print the version and exit, or go on
    -XX:StartFlightRecording[:<options>]   record with JFR, as with filename=<file>
    @<file>                                read arguments from a file
    -X, --help-extra                       print the rarer options
    -XX:+<flag>, -XX:-<flag>, -XX:<flag>=<value>

Flags, with their defaults. HotSpot's others have no effect or are refused, as docs/flags.md lists:
";

pub const EXTRA: &str = "
    --list-modules                         list the observable modules and exit
    -d, --describe-module <module>         describe a module and exit
    --validate-modules                     check the module path and exit
    --show-module-resolution               print how the modules are resolved
    --upgrade-module-path <path>           with --limit-modules, --enable-native-access
    --illegal-native-access=<mode>         allow, warn or deny, on JDK 25
    --source <version>                     the version of the source file to run
    --dry-run                              load the main class and exit
    -XshowSettings[:<category>]            print all settings, or vm, properties, locale, security or system
    -verbose:<class|gc|module|jni>         log what is loaded, collected or linked
    -Xdiag                                 say more about a main class that cannot be loaded
    -Xverify:<all|remote|none>, -noverify  verify all classes, all but the boot loader's, or none
    -Xnoclassgc                            unload no classes
    --finalization=<enabled|disabled>      whether finalize methods run
    --sun-misc-unsafe-memory-access=<how>  allow, warn, debug or deny, on JDK 25
    -Xrs                                   leave SIGHUP, SIGINT, SIGTERM and SIGQUIT to the system
    -fullversion, -Xinternalversion        print the version of the JDK, or of the VM, and exit
    -XX:VMOptionsFile=<file>               read options of the VM from a file
    -XX:Flags=<file>                       read flags from a file, without their -XX:
    --disable-@files                       take later words that start with @ as they are

";

pub fn usage() -> String {
    let flags = Flags::default().implemented();
    let flags = flags.iter().map(|flag| format!("    {} = {}\n        {}\n", flag.name, flag.value, flag.help));
    USAGE.to_owned() + &flags.collect::<String>()
}
