package fencepost.extension;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The head of a class file: its constant pool and its supertypes. */
final class ClassFile {
    private static final int TEXT = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;
    private static final int HANDLE = 15;
    private static final List<Integer> ONE_INDEX = Arrays.asList(7, 8, 16, 19, 20);

    final List<String> supertypes = new ArrayList<>();

    private final int[] tags;
    private final int[] first;
    private final int[] second;
    private final String[] texts;

    ClassFile(Path file) throws IOException {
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
            if (count > 0) {
                in.readInt(); // its modifiers and its own name
                supertypes.add(texts[first[in.readUnsignedShort()]]);
                for (int left = in.readUnsignedShort(); left > 0; left--) {
                    supertypes.add(texts[first[in.readUnsignedShort()]]);
                }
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

    boolean mentions(String name) {
        return Arrays.asList(texts).contains(name);
    }

    /** Returns the names of the methods that are called, by class. */
    Map<String, Set<String>> calls() {
        Map<String, Set<String>> calls = new TreeMap<>();
        for (int i = 1; i < tags.length; i++) {
            if (tags[i] == METHOD || tags[i] == INTERFACE_METHOD) {
                calls.computeIfAbsent(texts[first[first[i]]], owner -> new TreeSet<>()).add(texts[first[second[i]]]);
            }
        }
        return calls;
    }

    String sourceFile() {
        int attribute = Arrays.asList(texts).lastIndexOf("SourceFile");
        return attribute > 0 && attribute + 1 < texts.length ? String.valueOf(texts[attribute + 1]) : "";
    }
}
