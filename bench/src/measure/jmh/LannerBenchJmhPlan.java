import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.BenchmarkList;
import org.openjdk.jmh.runner.BenchmarkListEntry;
import org.openjdk.jmh.runner.CompilerHints;
import org.openjdk.jmh.runner.Defaults;
import org.openjdk.jmh.runner.format.OutputFormat;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.Utils;

/**
 * Asks JMH what it would run, and how it would start a fork of this VM: {@code LannerBenchJmhPlan
 * FOLDER}.
 *
 * <p>It reads the files {@code patterns} and {@code arguments} there. Each benchmark, in each mode
 * and with each choice of parameters, is a case. For case N it writes {@code N.options}, which the
 * driver reads, {@code N.case}, and the VM's options {@code N.fork} and {@code N.hints}. All but the
 * first are lists of texts, each ended by a zero byte.
 */
public final class LannerBenchJmhPlan {
    /** Short, so that there is a warm-up curve, and the steady state is seen early. */
    private static final TimeValue ITERATION = TimeValue.milliseconds(100);

    private final Path folder;
    private final CommandLineOptions given;
    private int count;

    private LannerBenchJmhPlan(Path folder) throws IOException, CommandLineOptionException {
        this.folder = folder;
        given = new CommandLineOptions(read("arguments").toArray(new String[0]));
    }

    public static void main(String[] args) throws IOException {
        try {
            new LannerBenchJmhPlan(Path.of(args[0])).writeAll();
        } catch (CommandLineOptionException | IllegalArgumentException e) {
            Files.writeString(Path.of(args[0], "refusal"), e.getMessage());
        }
    }

    private List<String> read(String file) throws IOException {
        String text = Files.readString(folder.resolve(file));
        List<String> texts = Arrays.asList(text.split("\0", -1));
        return texts.subList(0, texts.size() - 1);
    }

    private void write(String ending, List<String> texts) throws IOException {
        StringBuilder all = new StringBuilder();
        texts.forEach(text -> all.append(text).append('\0'));
        Files.writeString(folder.resolve(count + ending), all);
    }

    private void writeAll() throws IOException {
        if (!given.getIncludes().isEmpty()) {
            throw new IllegalArgumentException("patterns go after the jar, not in --jmh: " + given.getIncludes());
        }
        Set<BenchmarkListEntry> chosen = new TreeSet<>(
                Comparator.comparing(BenchmarkListEntry::getUsername).thenComparing(BenchmarkListEntry::getMode));
        OutputFormat silent = OutputFormatFactory.createFormatInstance(System.err, VerboseMode.SILENT);
        BenchmarkList all = BenchmarkList.defaultList();
        for (String pattern : read("patterns")) {
            Set<BenchmarkListEntry> found = all.find(silent, List.of(pattern), given.getExcludes());
            if (found.isEmpty()) {
                throw new IllegalArgumentException("none of its benchmarks matches `" + pattern + "`");
            }
            found.forEach(entry -> modes(entry).forEach(mode -> chosen.add(entry.cloneWith(mode))));
        }
        checkParameters(chosen);
        for (BenchmarkListEntry entry : chosen) {
            for (Map<String, String> parameters : choices(entry)) {
                writeCase(entry, parameters);
                count++;
            }
        }
    }

    /** JMH would pass over a parameter that nothing has. */
    private void checkParameters(Set<BenchmarkListEntry> chosen) throws IOException {
        List<String> arguments = read("arguments");
        for (int index = 1; index < arguments.size(); index++) {
            String name = arguments.get(index).split("=", 2)[0];
            boolean isKnown = chosen.stream().anyMatch(entry -> entry.getParams().orElse(Map.of()).containsKey(name));
            if (arguments.get(index - 1).equals("-p") && !isKnown) {
                throw new IllegalArgumentException("none of these benchmarks has the parameter `" + name + "`");
            }
        }
    }

    private Collection<Mode> modes(BenchmarkListEntry entry) {
        Collection<Mode> modes = given.getBenchModes().isEmpty() ? List.of(entry.getMode()) : given.getBenchModes();
        return modes.contains(Mode.All) ? EnumSet.complementOf(EnumSet.of(Mode.All)) : modes;
    }

    private List<Map<String, String>> choices(BenchmarkListEntry entry) {
        List<Map<String, String>> choices = List.of(Map.of());
        for (Map.Entry<String, String[]> parameter : new TreeMap<>(entry.getParams().orElse(Map.of())).entrySet()) {
            String name = parameter.getKey();
            Collection<String> values = given.getParameter(name).orElse(Arrays.asList(parameter.getValue()));
            if (values.isEmpty()) {
                String remedy = "Give one with --jmh '-p " + name + "=VALUE'";
                throw new IllegalArgumentException(entry.getUsername() + " has no value for `" + name + "`. " + remedy);
            }
            List<Map<String, String>> longer = new ArrayList<>();
            for (Map<String, String> choice : choices) {
                for (String value : values.stream().distinct().toList()) {
                    Map<String, String> next = new TreeMap<>(choice);
                    next.put(name, value);
                    longer.add(next);
                }
            }
            choices = longer;
        }
        return choices;
    }

    private void writeCase(BenchmarkListEntry entry, Map<String, String> parameters) throws IOException {
        ChainedOptionsBuilder options = new OptionsBuilder().parent(given).mode(entry.getMode());
        options.include("^" + Pattern.quote(entry.getUsername()) + "$");
        options.forks(0).warmupForks(0).jvm(Utils.getCurrentJvm()).shouldFailOnError(true);
        parameters.forEach(options::param);
        // The point of single shots is that there are so many and no more.
        int shots = 0;
        if (entry.getMode() == Mode.SingleShotTime) {
            shots = entry.getMeasurementIterations().orElse(Defaults.MEASUREMENT_ITERATIONS_SINGLESHOT);
        } else {
            options.warmupIterations(0).measurementIterations(Integer.MAX_VALUE);
            options.measurementTime(given.getMeasurementTime().orElse(ITERATION));
        }
        Path file = folder.resolve(count + ".options");
        try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(file))) {
            out.writeObject(options.build());
        }

        String mode = entry.getMode().shortLabel();
        StringBuilder name = new StringBuilder(entry.getUsername()).append(' ').append(mode);
        parameters.forEach((key, value) -> name.append(' ').append(key).append('=').append(value));
        TimeUnit unit = given.getTimeUnit().orElse(entry.getTimeUnit().orElse(Defaults.OUTPUT_TIMEUNIT));
        write(".case", List.of(name.toString(), mode, TimeValue.tuToString(unit), String.valueOf(shots)));

        List<String> fork = new ArrayList<>(entry.getJvmArgsPrepend().orElse(List.of()));
        fork.addAll(entry.getJvmArgs().orElse(List.of()));
        fork.addAll(entry.getJvmArgsAppend().orElse(List.of()));
        write(".fork", fork);
        write(".hints", hints(fork));
    }

    /** A VM reads only one file of commands, so JMH joins any others to its own. */
    private List<String> hints(List<String> fork) throws IOException {
        String flag = "-XX:CompileCommandFile=";
        List<String> hints = new ArrayList<>(fork);
        hints.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        hints.removeIf(option -> !option.startsWith(flag));
        CompilerHints.addCompilerHints(hints);
        // JMH deletes its file when this VM exits.
        for (int index = 0; index < hints.size(); index++) {
            if (hints.get(index).startsWith(flag)) {
                Path file = Path.of(hints.get(index).substring(flag.length()));
                Path copy = folder.resolve("kept-" + file.getFileName());
                hints.set(index, flag + (Files.exists(copy) ? copy : Files.copy(file, copy)));
            }
        }
        return hints;
    }
}
