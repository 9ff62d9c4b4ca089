// Opens a compilation log with JITWatch's parser, and prints its complaints and its reports on one class.
import java.io.File;
import java.util.Comparator;
import java.util.List;
import org.adoptopenjdk.jitwatch.core.IJITListener;
import org.adoptopenjdk.jitwatch.model.JITEvent;
import org.adoptopenjdk.jitwatch.parser.hotspot.HotSpotLogParser;
import org.adoptopenjdk.jitwatch.report.AbstractReportBuilder;
import org.adoptopenjdk.jitwatch.report.Report;
import org.adoptopenjdk.jitwatch.report.escapeanalysis.eliminatedallocation.EliminatedAllocationWalker;
import org.adoptopenjdk.jitwatch.report.suggestion.SuggestionWalker;

public class JitWatchReader implements IJITListener {
    /** The log, the folder of its program's classes, and the class. */
    public static void main(String[] args) throws Exception {
        HotSpotLogParser parser = new HotSpotLogParser(new JitWatchReader());
        parser.getConfig().setClassLocations(List.of(args[1]));
        parser.processLogFile(new File(args[0]), (title, body) -> System.out.println("dialog: " + title));
        for (AbstractReportBuilder walker :
                List.of(new SuggestionWalker(parser.getModel()), new EliminatedAllocationWalker(parser.getModel()))) {
            for (Report report : walker.getReports(Comparator.comparing(Report::getBytecodeOffset))) {
                if (report.getCaller() != null && report.getCaller().getMetaClass().getName().equals(args[2])) {
                    String place = report.getCaller().getMemberName() + " at " + report.getBytecodeOffset();
                    System.out.println(report.getType() + " in " + place + ": " + report.getText().replace('\n', ' '));
                }
            }
        }
    }

    @Override
    public void handleErrorEntry(String entry) {
        System.out.println("error: " + entry);
    }

    @Override
    public void handleLogEntry(String entry) {}

    @Override
    public void handleJITEvent(JITEvent event) {}

    @Override
    public void handleReadStart() {}

    @Override
    public void handleReadComplete() {}
}
