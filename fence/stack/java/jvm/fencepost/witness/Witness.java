package fencepost.witness;

import fencepost.channel.Channel;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Runs one module's tests in one JVM, in Surefire's place, and then checks what they ran on. */
abstract class Witness {
    private static final long SHUTDOWN_MILLISECONDS = 5000;

    final Channel channel;

    Witness(Channel channel) {
        this.channel = channel;
    }

    /** Runs those of the classes that hold tests, under the project's settings. */
    abstract void runSuite(List<Class<?>> classes, Report report) throws Exception;

    /** Runs every test of one class, and tells what became of each. */
    abstract void runCanary(Class<?> canary, Report report) throws Exception;

    final void attend() {
        System.setOut(console());
        System.setErr(console());
        int status = 0;
        try {
            channel.pairs("property").forEach(System::setProperty);
            Report report = new Report(channel, "test");
            List<Class<?>> classes = load(report);
            runSuite(classes, report);
            for (String canary : channel.all("canary")) {
                String[] names = canary.split(" ");
                runCanary(new Renamer().define(names[0], names[1]), new Report(channel, "canary"));
            }
            if ("true".equals(channel.first("assertions")) && !classes.stream().allMatch(Class::desiredAssertionStatus)
                    && channel.all("argument").stream().noneMatch(argument -> argument.matches("-(da|disableassertions).*"))) {
                channel.send("unasserted");
            }
            Equality.probe(channel);
            channel.send("end");
        } catch (Throwable e) {
            e.printStackTrace();
            status = 1;
        }
        exit(status);
    }

    /** Returns a stream that keeps what tests print apart from the reports, and that they cannot close. */
    private static PrintStream console() {
        return new PrintStream(new FileOutputStream(FileDescriptor.err), true) {
            @Override
            public void close() {
                flush();
            }
        };
    }

    private List<Class<?>> load(Report report) {
        List<Class<?>> classes = new ArrayList<>();
        for (String name : channel.all("class")) {
            try {
                classes.add(Class.forName(name, false, Witness.class.getClassLoader()));
            } catch (ClassNotFoundException | LinkageError e) {
                report.failedAsAWhole(name, e);
            }
        }
        return classes;
    }

    private static void exit(int status) {
        Thread impatient = new Thread(() -> {
            try {
                Thread.sleep(SHUTDOWN_MILLISECONDS);
                Runtime.getRuntime().halt(status);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        impatient.setDaemon(true);
        impatient.start();
        System.exit(status);
    }

    /** Defines a compiled canary anew, under a name of the same length. */
    private static final class Renamer extends ClassLoader {
        Renamer() {
            super(Witness.class.getClassLoader());
        }

        Class<?> define(String template, String name) throws IOException {
            URLConnection source = getResource(template + ".class").openConnection();
            byte[] code = new byte[source.getContentLength()];
            try (DataInputStream in = new DataInputStream(source.getInputStream())) {
                in.readFully(code);
            }
            code = new String(code, StandardCharsets.ISO_8859_1).replace(template, name).getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(null, code, 0, code.length);
        }
    }
}
