mkdir -p out/empty
sort words.txt > out/table.txt
printf '#!/bin/sh\necho %s\n' "$GREETING" > out/tool
chmod +x out/tool
ln -s table.txt out/link
echo "The table is made."
