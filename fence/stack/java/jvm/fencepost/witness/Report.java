package fencepost.witness;

import fencepost.channel.Channel;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Tells the host of each test as it goes. A test is named CLASS#METHOD, and may have cases. */
final class Report {
    private static final int MAX_OUTPUT = 3000;
    private static final Pattern MACHINERY = Pattern.compile(
            "\\s+(at (\\S+/)?(org\\.junit|junit|org\\.testng|fencepost|java\\.lang\\.reflect|java\\.util|jdk\\.internal|sun\\.reflect)\\..*|\\.\\.\\. \\d+ more)");

    private final Channel channel;
    private final String kind;
    private final Set<String> only;
    private final Map<String, Integer> taken = new HashMap<>();

    Report(Channel channel, String kind) {
        this.channel = channel;
        this.kind = kind;
        only = new HashSet<>(channel.all("only"));
    }

    boolean wants(String test) {
        return only.isEmpty() || only.contains(test);
    }

    /** Announces a test or a case. Overloads share a name, so each later one gets a case of its own. */
    synchronized Entry add(String test, String name) {
        int count = taken.merge(test + " " + name, 1, Integer::sum);
        Entry entry = new Entry(test, count == 1 ? name : name + "[#" + count + "]");
        entry.send("waiting", "", "");
        return entry;
    }

    /** Announces a test whose cases are not known until they run. */
    void expected(String test) {
        channel.send(kind, test, "", "waiting", "", "");
    }

    /** Tells of a test, or a whole class, that the project's own settings leave out. */
    void excluded(String test) {
        channel.send("excluded", test);
    }

    void failedAsAWhole(String className, Throwable cause) {
        channel.send(kind, className, "", "failed", describe(cause), "");
    }

    private static String describe(Throwable cause) {
        if (cause == null) {
            return "";
        }
        StringWriter trace = new StringWriter();
        cause.printStackTrace(new PrintWriter(trace));
        String text = Arrays.stream(trace.toString().split("\n")).filter(line -> !MACHINERY.matcher(line).matches())
                .collect(Collectors.joining("\n"));
        int half = MAX_OUTPUT / 2;
        return text.length() <= MAX_OUTPUT ? text : text.substring(0, half) + "\n...\n" + text.substring(text.length() - half);
    }

    /** One test or case. */
    final class Entry {
        private final String test;
        private final String name;
        private boolean ended;

        Entry(String test, String name) {
            this.test = test;
            this.name = name;
        }

        private void send(String status, String output, String origin) {
            channel.send(kind, test, name, status, output, origin);
        }

        private synchronized void end(String status, String output, String origin) {
            if (!ended) {
                ended = true;
                send(status, output, origin);
            }
        }

        void started() {
            send("running", "", "");
        }

        void passed() {
            end("passed", "", "");
        }

        /** Fails the test even if it has ended, as when its class's clean-up throws. */
        synchronized void failed(Throwable cause) {
            ended = false;
            end("failed", describe(cause), "");
        }

        /** Skips the test because an annotation on it says so. */
        void disabled(String reason) {
            end("disabled", reason, "");
        }

        /** Skips the test because it threw, and names the classes that the throw came through. */
        void aborted(Throwable cause) {
            String origin = cause == null ? "" : Arrays.stream(cause.getStackTrace()).map(StackTraceElement::getClassName)
                    .distinct().collect(Collectors.joining(" "));
            end("aborted", String.valueOf(cause), origin);
        }
    }
}
