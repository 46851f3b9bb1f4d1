package fencepost.channel;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The line to the host. Orders come on standard input, which is used up before any of the
 * repository's code runs. Messages go to standard output, numbered and signed with a key from
 * those orders, so that nothing else that prints can add one or take one away.
 */
public final class Channel {
    private final Map<String, List<String>> orders = new HashMap<>();
    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final MessageDigest digest;
    private final String key;
    private int sent;

    public Channel() throws IOException, NoSuchAlgorithmException {
        digest = MessageDigest.getInstance("SHA-256");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, US_ASCII));
        key = in.readLine();
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] order = line.split(" ", 2);
            orders.computeIfAbsent(order[0], name -> new ArrayList<>()).add(URLDecoder.decode(order[1], "UTF-8"));
        }
    }

    public List<String> all(String name) {
        return orders.getOrDefault(name, Collections.emptyList());
    }

    public String first(String name) {
        return all(name).isEmpty() ? "" : all(name).get(0);
    }

    /** Returns the items of an order that is a list with commas. As Surefire does, it leaves out blank ones. */
    public List<String> items(String name) {
        List<String> items = new ArrayList<>();
        for (String item : first(name).split(",")) {
            if (!item.trim().isEmpty()) {
                items.add(item.trim());
            }
        }
        return items;
    }

    /** Returns the orders of one name that are each written as NAME=VALUE. */
    public Map<String, String> pairs(String name) {
        Map<String, String> pairs = new HashMap<>();
        for (String pair : all(name)) {
            String[] parts = pair.split("=", 2);
            pairs.put(parts[0], parts[1]);
        }
        return pairs;
    }

    public synchronized void send(String kind, String... fields) {
        try {
            StringBuilder message = new StringBuilder(kind);
            for (String field : fields) {
                message.append(' ').append(URLEncoder.encode(field, "UTF-8"));
            }
            String signed = String.join(" ", Integer.toString(sent++), message, key);
            String signature = new BigInteger(1, digest.digest(signed.getBytes(US_ASCII))).toString(16);
            out.write(String.join(" ", "\n#fencepost", signature, message.append('\n')).getBytes(US_ASCII));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
