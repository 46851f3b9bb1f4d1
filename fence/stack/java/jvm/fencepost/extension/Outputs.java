package fencepost.extension;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.MavenProject;

/**
 * Looks at compiled classes, before any has run, for the ways in which the code under test can
 * take a test library's place. A source file's name and folder say too little about that.
 */
final class Outputs {
    private final List<String> classpath;
    private final List<String> folders = new ArrayList<>();
    /** The code under test, by the names that class files use. */
    private final Map<String, Path> classes = new TreeMap<>();

    Outputs(MavenSession session, List<String> classpath) throws IOException {
        this.classpath = classpath;
        for (MavenProject project : session.getProjects()) {
            String folder = project.getBuild().getOutputDirectory();
            if (classpath.contains(folder)) {
                folders.add(folder);
                classes.putAll(classesIn(folder));
            }
        }
    }

    private static Map<String, Path> classesIn(String folder) throws IOException {
        Map<String, Path> found = new TreeMap<>();
        Path root = Paths.get(folder);
        if (Files.isDirectory(root)) {
            try (Stream<Path> files = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
                files.filter(file -> file.toString().endsWith(".class") && !file.toString().endsWith("-info.class"))
                        .forEach(file -> found.put(withoutSuffix(root.relativize(file).toString()), file));
            }
        }
        return found;
    }

    private static String withoutSuffix(String file) {
        return file.substring(0, file.length() - ".class".length());
    }

    void describe(MavenProject project, Plan plan) throws IOException {
        folders.forEach(folder -> plan.add("output", folder));
        for (String entry : classpath) {
            if (entry.endsWith(".jar") && Files.isRegularFile(Paths.get(entry))) {
                try (ZipFile jar = new ZipFile(entry)) {
                    jar.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".class")).map(Outputs::withoutSuffix)
                            .filter(classes::containsKey).forEach(name -> plan.add("shadow", name));
                }
            }
        }
        for (Map.Entry<String, Path> compiled : classes.entrySet()) {
            Constants constants = new Constants(compiled.getValue());
            if (Arrays.asList(constants.texts).contains("equals")) {
                plan.add("comparable", compiled.getKey() + " " + constants.sourceFile());
            }
        }
        for (Path test : classesIn(project.getBuild().getTestOutputDirectory()).values()) {
            for (String[] call : new Constants(test).calls()) {
                if (call[1].startsWith("assert") && classes.containsKey(call[0])) {
                    plan.add("assertion", call[0] + " " + call[1]);
                }
            }
        }
    }

    /** A class file's constant pool. */
    private static final class Constants {
        private static final int TEXT = 1;
        private static final int LONG = 5;
        private static final int DOUBLE = 6;
        private static final int METHOD = 10;
        private static final int INTERFACE_METHOD = 11;
        private static final int HANDLE = 15;
        private static final List<Integer> ONE_INDEX = Arrays.asList(7, 8, 16, 19, 20);

        private final int[] tags;
        private final int[] first;
        private final int[] second;
        private final String[] texts;

        Constants(Path file) throws IOException {
            try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
                // A test's data may bear the suffix and be no class.
                int count = in.available() > 10 && in.readLong() >>> 32 == 0xCAFEBABEL ? in.readUnsignedShort() : 0;
                tags = new int[count];
                first = new int[count];
                second = new int[count];
                texts = new String[count];
                for (int i = 1; i < count; i += tags[i] == LONG || tags[i] == DOUBLE ? 2 : 1) {
                    read(in, i);
                }
            }
        }

        private void read(DataInputStream in, int i) throws IOException {
            tags[i] = in.readUnsignedByte();
            if (tags[i] == TEXT) {
                texts[i] = in.readUTF();
            } else if (tags[i] == LONG || tags[i] == DOUBLE) {
                in.readLong();
            } else {
                first[i] = tags[i] == HANDLE ? in.readUnsignedByte() : in.readUnsignedShort();
                second[i] = ONE_INDEX.contains(tags[i]) ? 0 : in.readUnsignedShort();
            }
        }

        /** Returns the class and the name of each method that is called. */
        List<String[]> calls() {
            List<String[]> calls = new ArrayList<>();
            for (int i = 1; i < tags.length; i++) {
                if (tags[i] == METHOD || tags[i] == INTERFACE_METHOD) {
                    calls.add(new String[] {texts[first[first[i]]], texts[first[second[i]]]});
                }
            }
            return calls;
        }

        String sourceFile() {
            int attribute = Arrays.asList(texts).lastIndexOf("SourceFile");
            return attribute > 0 && attribute + 1 < texts.length ? String.valueOf(texts[attribute + 1]) : "";
        }
    }
}
