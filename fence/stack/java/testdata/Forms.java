import java.io.IOException;
import java.util.*;
import java.util.function.IntSupplier;

public class Forms<T extends Comparable<T>> {
    private final int number, numbers[];
    private final boolean flag;
    private final char letter;
    private final T item;
    private final long early;
    private final String set = "set";
    static final IntSupplier ANONYMOUS = new IntSupplier() { @Override public int getAsInt() { return 1; } };

    { early = 1; }

    Forms() { this(null, 3); System.out.print("not blank"); }

    Forms(T item, int early) {
        super();
        early = 4;
        this.item = item;
        number = early;
        this.numbers = new int[1];
        if (early > 0) { flag = true; } else { this . flag = false; }
        letter = 'x'; // a comment before the brace
    }

    boolean flag() { return !flag; }
    byte small() { return 1; }
    char letter() { return 'y'; }
    synchronized double real() { return 1.5; }
    int old()[] { return new int[1]; }
    Integer boxed() { return 1; }
    void loops() { while (true) { System.out.print("not blank"); } }
    long throwing() throws IOException { throw new IOException(); }
    static <U> List<? super U> generic() { IntSupplier s = () -> { return 1; }; return new ArrayList<>(s.getAsInt()); }
    String switched() { return switch (number) { case 1 -> "one"; default -> """
        many"""; }; }

    record Pair(int left, String... rest) {
        Pair(int left, String... rest) { this.left = left; this.rest = rest; }
    }

    record Range(int low) {
        Range { if (low < 0) { throw new IllegalArgumentException(); } }
        Range() { this(1); System.out.print("not blank"); }
    }

    enum Kind {
        ONE(1) { @Override float weight() { return 2; } };

        final int size;
        Kind(int size) { this.size = size; }
        abstract float weight();
    }

    interface Shape {
        default short sides() { return 4; }
        static String name() { return "shape"; }
    }
}
