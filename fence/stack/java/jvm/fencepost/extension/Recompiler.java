package fencepost.extension;

import fencepost.channel.Channel;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import javax.tools.ToolProvider;

/** Compiles scripts one by one, without Maven, each into a folder beside it. One that does not compile gets no folder. */
public final class Recompiler {
    private Recompiler() {
    }

    /** Each job has a script's path on its first line, and an option for javac on each of the rest. */
    public static void main(String[] args) throws IOException, NoSuchAlgorithmException {
        for (String job : new Channel().all("job")) {
            List<String> arguments = new ArrayList<>(Arrays.asList(job.split("\n")));
            File folder = new File(arguments.get(0)).getParentFile();
            File partial = Files.createDirectory(new File(folder, "partial").toPath()).toFile();
            Collections.addAll(arguments, "-proc:none", "-Xlint:none", "-sourcepath", partial.getPath(), "-d", partial.getPath());
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(new String[0])) == 0) {
                Files.move(partial.toPath(), new File(folder, "classes").toPath());
            }
        }
    }
}
